"""Drives the dashboard as a user would, and reads back what is plotted."""

import io
import re
from itertools import combinations
from urllib.parse import urlsplit

import numpy as np

import kinesep as ks
from dashboard.servers import PATIENCE_SECONDS, eventually

PLOTS = "Bokeh.documents.map(doc => doc.roots()[0]).filter(plot => plot?.name?.endsWith('_plot'))"
FIND = f"name => {PLOTS}.find(plot => plot.name == name + '_plot')"
# Every row that a plot on the page draws, with the names of its plot and its renderer.
ROWS = f"""([plot, name]) => {{
    const plain = value => value?.shape?.length == 2
        ? {{shape: value.shape, values: Array.from(value)}}
        : typeof value == "object" && value !== null ? Array.from(value) : value
    return {PLOTS}.filter(one => !plot || one.name == plot + "_plot")
        .flatMap(one => one.renderers).filter(one => one.visible)
        .flatMap(({{name: own, data_source: {{data}}}}) => Object.values(data)[0]
            .map((_, at) => at).filter(at => (plot ? own : data.name?.[at]) == name)
            .map(at => Object.fromEntries(Object.keys(data).map(k => [k, plain(data[k][at])]))))
}}"""
TO_SCREEN = f"""([name, x, y]) => {{
    const plot = window.Bokeh && ({FIND})(name)
    const view = plot && [...Bokeh.index].find(view => view.model == plot)
    if (!view?.has_finished()) return null
    const box = view.el.getBoundingClientRect()
    if (Math.hypot(box.width - view.bbox.width, box.height - view.bbox.height) > 2) return null
    return [box.left + view.frame.x_scale.compute(x), box.top + view.frame.y_scale.compute(y)]
}}"""


def small_study(shape=(20, 24), frames=30):
    """Counts from three blobs, on a plane that is not square so that a transposition shows."""
    t = np.arange(frames)[:, None]
    curves = np.hstack([np.exp(-t / 3), t / 6 * np.exp(1 - t / 6), 1 - np.exp(-t / 12)])
    grid = np.stack(np.meshgrid(*(np.linspace(0, 1, n) for n in shape), indexing="ij"), axis=-1)
    images = [np.exp(-((grid - centre) ** 2).sum(-1) / 0.04) for centre in (0.2, 0.5, 0.8)]
    return np.random.default_rng(0).poisson(200 * np.tensordot(curves, images, 1)).astype(float)


def npy(array):
    buffer = io.BytesIO()
    np.save(buffer, array)
    return buffer.getvalue()


class Screen:
    def __init__(self, browser, url, viewport=(1280, 720), **context):
        size = dict(zip(("width", "height"), viewport, strict=True))
        self.page = browser.new_context(viewport=size, **context).new_page()
        self.page.set_default_timeout(PATIENCE_SECONDS * 1000)
        self.complaints = []
        self.page.on("pageerror", lambda error: self.complaints.append(error.stack))
        self.page.on("console", self._note_error)
        self.page.on("request", self._note_outside_request)
        self.page.goto(url)

    def _note_outside_request(self, request):
        if urlsplit(request.url).hostname not in (None, "127.0.0.1", "localhost"):
            self.complaints.append(request.url)

    def _note_error(self, message):
        if message.type == "error" and "[bokeh" in message.text and "onnect" not in message.text:
            self.complaints.append(message.text)

    def eventually(self, check):
        return eventually(check, lambda seconds: self.page.wait_for_timeout(seconds * 1000))

    def wait_for_text(self, where, pattern):
        self.page.locator(f".{where}").get_by_text(re.compile(pattern)).first.wait_for()

    def wait_for_end(self):
        self.wait_for_text("status", "Converged|Stopped")

    def rows(self, name, plot=None):
        """Those with this name, or those of the renderer with this name in one plot."""
        return self.page.evaluate(
            f"given => window.Bokeh?.documents ? ({ROWS})(given) : []", [plot, name]
        )

    def column(self, name, column, plot=None):
        rows = self.rows(name, plot)
        if column == "image":
            return np.array([np.reshape(r["image"]["values"], r["image"]["shape"]) for r in rows])
        return np.array([row[column] for row in rows])

    def titles(self, plot="images"):
        return self.column("titles", "text", plot).tolist()

    def assert_plots(self, name, column, expected, plot=None):
        def check():
            plotted = self.column(name, column, plot)
            assert plotted.size == np.size(expected), (plotted.shape, np.shape(expected))
            scale = np.abs(np.nan_to_num(expected)).max(initial=0)
            np.testing.assert_allclose(np.squeeze(plotted), np.squeeze(expected), atol=1e-4 * scale)

        self.eventually(check)

    def assert_shows(self, result):
        self.assert_plots("curves", "y", result.curves)
        self.assert_plots("images", "image", result.images)

    def at(self, plot, x, y):
        """The place on the page of a point in a plot's own coordinates."""
        return self.at_rest(lambda: self.page.evaluate(TO_SCREEN, [plot, float(x), float(y)]))

    def at_rest(self, look):
        """What `look` gives, once the layout has stopped changing that."""
        seen = []
        self.eventually(
            lambda: seen.append(look()) or (bool(seen[-1]) and seen[-3:] == seen[-1:] * 3)
        )
        return seen[-1]

    def on_tile(self, index, down=0.5, right=0.5, name="images"):
        tile = self.at_rest(lambda: self.rows("borders", name))[index]
        x = tile["left"] + right * (tile["right"] - tile["left"])
        return self.at(name, x, tile["top"] + down * (tile["bottom"] - tile["top"]))

    def point_at_tile(self, index):
        self.page.mouse.move(*self.on_tile(index), steps=3)
        count = len(self.rows("curves"))
        self.assert_plots("curves", "alpha", np.where(np.arange(count) == index, 1, 0.25))

    def run_cell(self, index):
        self.page.locator(".jp-Notebook .jp-InputArea-editor").nth(index).click()
        self.page.keyboard.press("Control+Enter")

    def click(self, label):
        self.page.locator(".kinesep").get_by_role("button", name=label, exact=True).first.click()

    def go_to(self, tab):
        self.page.locator(".tabs").get_by_role("button", name=tab, exact=True).click()

    def row(self, rows, index=0):
        return self.page.locator(f".{rows} .row").nth(index)

    def press(self, rows, index, label):
        self.row(rows, index).get_by_role("button", name=label, exact=True).click()

    def name(self, rows, index, name):
        self.enter(self.row(rows, index).locator(".name input"), name)

    def on_canvas(self, corners, shape):
        """Places on the page of (row, column) corners."""
        return [self.on_tile(0, *np.divide(corner, shape), "canvas") for corner in corners]

    def drag(self, places):
        self.page.mouse.move(*places[0])
        self.page.mouse.down()
        for place in places[1:]:
            self.page.mouse.move(*place, steps=4)
        self.page.mouse.up()

    def wheel_to(self, target, over):
        """Turn a real wheel until the target is in the window. Playwright's clicks cheat."""

        def is_in_view():
            box = target.bounding_box()
            return box["y"] + box["height"] <= self.page.viewport_size["height"]

        assert not is_in_view()
        self.page.mouse.move(*over)
        self.eventually(lambda: self.page.mouse.wheel(0, 100) or is_in_view())

    def assert_nothing_overlaps(self):
        boxes = self.page.locator(".kinesep .main :is(button, select, input, .card)").evaluate_all(
            "all => all.filter(e => e.matches('.card') || !e.closest('.card'))"
            ".map(e => e.getBoundingClientRect().toJSON())"
        )
        main = self.page.locator(".kinesep .main").bounding_box()
        assert all(box["right"] <= main["x"] + main["width"] for box in boxes)
        for a, b in combinations(boxes, 2):
            across = min(a["right"], b["right"]) - max(a["left"], b["left"])
            assert min(across, min(a["bottom"], b["bottom"]) - max(a["top"], b["top"])) <= 1.01

    def tab_to(self, label):
        """Press the Tab key until the control with this label has the focus."""
        focused = self.page.locator(".kinesep :focus")
        for _ in range(120):
            self.page.keyboard.press("Tab")
            if focused.count() and focused.first.evaluate(
                "e => e.ariaLabel ?? e.textContent"
            ).startswith(label):
                return
        raise AssertionError(f"the keys do not reach {label}")

    def option(self, name):
        return self.page.locator(f".option-{name} input")

    def enter(self, field, text):
        field.fill(str(text))
        field.press("Enter")

    def choose(self, label, wanted):
        self.page.get_by_role("combobox", name=label, exact=True).select_option(label=wanted)

    def open_path(self, path, picker="study"):
        self.enter(self.page.locator(f".pick-{picker}").get_by_label("Path, then Enter"), path)

    def upload(self, contents, into="pick-study"):
        kind = "application/octet-stream"
        files = [{"name": n, "mimeType": kind, "buffer": data} for n, data in contents.items()]
        self.page.locator(f".{into} input[type=file]").set_input_files(files)

    def see_sources(self, summary):
        """Wait until the study with this summary has opened, and go on to its fit."""
        self.wait_for_text("summary", summary)
        self.click("See the sources")
        self.page.locator(".board").wait_for()

    def unfold(self, section):
        self.click(section)

    def use(self, method):
        self.choose("Method", ks.METHODS[method].title)

    def download(self, label="Download result"):
        with self.page.expect_download() as download:
            self.click(label)
        return download.value
