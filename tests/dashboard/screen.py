"""Drives the dashboard as a user would, and reads back what is plotted."""

import io
import re
import time
from urllib.parse import urlsplit

import numpy as np

import kinesep as ks
from dashboard.servers import PATIENCE_SECONDS, eventually

FIND = "name => Bokeh.documents.flatMap(doc => [...doc.all_models]).findLast(m => m.name == name)"
READ = f"""name => {{
    const plain = value => value?.shape?.length == 2
        ? {{shape: value.shape, values: Array.from(value)}}
        : typeof value == "object" && value !== null ? Array.from(value, plain) : value
    const data = ({FIND})(name).data
    const columns = data instanceof Map ? [...data] : Object.entries(data)
    return Object.fromEntries(columns.map(([key, column]) => [key, plain(column)]))
}}"""
TO_SCREEN = f"""([name, x, y]) => {{
    const view = Bokeh.index.find_one(({FIND})(name))
    const box = view.el.getBoundingClientRect()
    return [box.left + view.frame.x_scale.compute(x), box.top + view.frame.y_scale.compute(y)]
}}"""
IS_SIZED = f"""name => {{
    const plot = ({FIND})(name), view = plot && Bokeh.index.find_one(plot)
    return view?.has_finished() && plot.y_range.end == view.frame.bbox.height
        && plot.x_range.end == view.frame.bbox.width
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


def delivered(state):
    """The name and content of the file that was asked for, without a browser."""
    parts = []

    def check():
        parts.extend(filter(None, [state.deliveries.take()]))
        return not state.deliveries.delivering

    eventually(check, lambda seconds: time.sleep(seconds / 10))
    return parts[0].name, b"".join(part.content for part in parts)


class Screen:
    def __init__(self, browser, url, viewport=(1440, 900), **context):
        size = dict(zip(("width", "height"), viewport, strict=True))
        self.page = browser.new_context(viewport=size, **context).new_page()
        self.page.set_default_timeout(PATIENCE_SECONDS * 1000)
        self.complaints = []
        self.page.on("pageerror", lambda error: self.complaints.append(error.stack))
        self.page.on("request", self._note_outside_request)
        self.page.goto(url)

    def _note_outside_request(self, request):
        if urlsplit(request.url).hostname not in (None, "127.0.0.1", "localhost"):
            self.complaints.append(request.url)

    def eventually(self, check):
        return eventually(check, lambda seconds: self.page.wait_for_timeout(seconds * 1000))

    def wait_for_text(self, where, pattern):
        self.page.locator(f".{where}").get_by_text(re.compile(pattern)).first.wait_for()

    def wait_for_end(self):
        self.wait_for_text("status", "Converged|Stopped")

    def data(self, name):
        self.page.wait_for_function(f"name => window.Bokeh && !!({FIND})(name)", arg=name)
        return self.page.evaluate(READ, name)

    def images(self, name="images"):
        return np.array([np.reshape(i["values"], i["shape"]) for i in self.data(name)["image"]])

    def assert_plots(self, name, column, expected):
        def check():
            plotted = self.images(name) if column == "image" else np.array(self.data(name)[column])
            assert plotted.shape == np.shape(expected), (plotted.shape, np.shape(expected))
            scale = np.abs(np.nan_to_num(expected)).max(initial=0)
            np.testing.assert_allclose(plotted, expected, atol=1e-4 * scale)

        self.eventually(check)

    def assert_shows(self, result):
        self.assert_plots("curves", "y", result.curves)
        self.assert_plots("images", "image", result.images)

    def at(self, plot, x, y):
        """The place on the page of a point in a plot's own coordinates."""
        return self.page.evaluate(TO_SCREEN, [f"{plot}_plot", float(x), float(y)])

    def on_tile(self, index, down=0.5, right=0.5, name="images"):
        tiles = {key: column[index] for key, column in self.data(f"{name}_tiles").items()}
        x = tiles["x"] + right * (tiles["right"] - tiles["x"])
        return self.at(name, x, tiles["y"] + down * (tiles["bottom"] - tiles["y"]))

    def point_at_tile(self, index):
        """Aims again until the curve lights up: tiles move while the page takes its size."""

        def check():
            self.page.mouse.move(*self.on_tile(index), steps=3)
            self.page.wait_for_timeout(300)
            alphas = self.data("curves")["alpha"]
            assert alphas == [1 if row == index else 0.25 for row in range(len(alphas))]

        self.eventually(check)

    def run_cell(self, index):
        self.page.locator(".jp-Notebook .jp-InputArea-editor").nth(index).click()
        self.page.keyboard.press("Control+Enter")

    def click(self, label):
        self.page.get_by_role("button", name=label, exact=True).first.click()

    def go_to(self, tab):
        self.page.locator(".tabs").get_by_role("button", name=tab, exact=True).click()

    def row(self, rows, index=0):
        return self.page.locator(f".{rows} .row").nth(index)

    def press(self, rows, index, label):
        self.row(rows, index).get_by_role("button", name=label, exact=True).click()

    def on_canvas(self, corners, shape):
        """Places on the page of (row, column) corners, once the canvas has taken its size."""
        self.data("canvas_tiles")
        self.page.wait_for_function(IS_SIZED, arg="canvas_plot")
        return [self.on_tile(0, *np.divide(corner, shape), "canvas") for corner in corners]

    def drag(self, places):
        self.page.mouse.move(*places[0])
        self.page.mouse.down()
        for place in places[1:]:
            self.page.mouse.move(*place, steps=4)
        self.page.mouse.up()

    def option(self, name):
        return self.page.locator(f".option-{name} input")

    def enter(self, field, text):
        field.fill(str(text))
        field.press("Enter")

    def choose(self, current, wanted):
        self.page.get_by_role("combobox").filter(has_text=current).click()
        self.page.locator("li", has_text=wanted).click()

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
        self.page.get_by_text(section, exact=True).click()

    def use(self, method):
        self.page.locator(".method").get_by_role("combobox").click()
        self.page.locator("li", has_text=ks.METHODS[method].title).click()

    def download(self, label="Download result"):
        with self.page.expect_download() as download:
            self.click(label)
        return download.value
