"""The command line, the served page and JupyterLab, each with a stopwatch."""

import re
import shutil
import subprocess
import sysconfig
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

from playwright.sync_api import sync_playwright
from timing import timed

from dashboard.screen import FIND, TO_SCREEN, Screen
from dashboard.servers import jupyterlab, serving

PAGES = ("Served", "JupyterLab")
ENDED = ("status", "Converged|Stopped|Edited")
# A change counts as painted one task after the animation frame that follows it.
RECORD = """root => {
    window.paints = [performance.now()]
    const note = () => setTimeout(() => paints.push(performance.now()))
    const changes = {subtree: true, childList: true, characterData: true}
    new MutationObserver(() => requestAnimationFrame(note)).observe(root, changes)
    const context = CanvasRenderingContext2D.prototype, clear = context.clearRect
    context.clearRect = function (...box) {
        if (this.canvas.isConnected) note()
        clear.apply(this, box)
    }
    for (const type of ["pointerup", "keydown", "wheel", "input"])
        addEventListener(type, event => { window.acted = event.timeStamp }, true)
}"""
WATCH = """(root, selector) => {
    window.delay = null
    const look = () => root.querySelector(selector)
        ? setTimeout(() => { window.delay = (performance.now() - acted) / 1000 })
        : requestAnimationFrame(look)
    look()
}"""
COUNT_CURVES = f"""async seconds => {{
    const frames = new Set(), lines = ({FIND})("curves").document.get_model_by_name("line")
    lines.data_source.change.connect(() => requestAnimationFrame(time => frames.add(time)))
    const began = performance.now()
    await new Promise(resume => setTimeout(resume, 1000 * seconds))
    return 1000 * frames.size / (performance.now() - began)
}}"""
IS_STILL = "span => performance.now() - paints.at(-1) > span"
SINCE_INPUT = "paints.filter(time => time > acted).map(time => (time - acted) / 1000)"


def command(*words):
    subprocess.run(
        [Path(sysconfig.get_path("scripts"), words[0]), *map(str, words[1:])],
        check=True,
        capture_output=True,
    )


class TimedScreen(Screen):
    def start_recording(self):
        self.wait_for_end()
        self.page.locator(".kinesep").evaluate(RECORD)
        self.rest()

    def rest(self, seconds=0.5):
        self.page.wait_for_function(IS_STILL, arg=1000 * seconds, polling=100)

    def time(self, act, *arguments, until=None):
        """Seconds from the last input of `act` to the first repaint, and to the last.

        `until` is a place and the text that shows there once work in the background has ended.
        """
        self.page.evaluate("window.acted = Infinity")
        act(*arguments)
        self.page.wait_for_function(f"{SINCE_INPUT}.length", polling=100)
        self.rest()
        self.page.locator(".status").get_by_text(re.compile("Starting|Reading")).wait_for(
            state="detached"
        )
        if until:
            self.wait_for_text(*until)
        self.rest()
        paints = self.page.evaluate(SINCE_INPUT)
        return paints[0], paints[-1]

    def time_to_show(self, tab, selector):
        """For a page that is busy, where the next repaint may be about something else."""
        self.page.locator(".kinesep").evaluate(WATCH, selector)
        self.go_to(tab)
        return self.page.wait_for_function("window.delay", polling=100).json_value()

    def frame_rate(self, seconds=4):
        """Counts only the frames that bring new curves."""
        return self.page.evaluate(COUNT_CURVES, seconds)

    def time_download(self, label):
        button = self.page.get_by_role("button", name=label, exact=True).element_handle()
        button.hover()

        def download():
            with self.page.expect_download() as started:
                button.click(force=True)
            started.value.path()

        return timed(download)[0]

    def open_study(self, path):
        """Seconds until a file's cine shows. The page is left at rest, on its sources."""
        self.page.locator(".kinesep").evaluate(WATCH, ".cine-cursor")
        self.open_path(path)
        seconds = self.page.wait_for_function("window.delay", polling=100).json_value()
        self.click("See the sources")
        self.wait_for_text("status", "Converged|Stopped|No fit")
        self.rest()
        return seconds

    def wait_for_picture(self):
        self.page.wait_for_function(TO_SCREEN, arg=["images", 0, 0], polling=25)


@contextmanager
def chromium():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"))


@contextmanager
def opened(browser, page, study=None, **env):
    """One of `PAGES` as it starts to load a study, by default the renal phantom."""
    with tempfile.TemporaryDirectory() as folder:
        began = time.perf_counter()
        if page == "Served":
            arguments = ("--no-browser", "--port", "0", *filter(None, [study]))
            server = serving("kinesep-dashboard", *arguments, **env)
        else:
            cell = f"from kinesep_dashboard import Explorer\nExplorer({study and str(study)!r})"
            server = jupyterlab(Path(folder), cell, **env)
        with server as url:
            screen = TimedScreen(browser, url, (1440, 900 if page == "Served" else 1100))
            if page != "Served":
                screen.page.get_by_text("| Idle").wait_for()
                began = time.perf_counter()
                screen.run_cell(0)
            screen.began = began  # with the command, or with the cell
            try:
                yield screen
            finally:
                screen.page.context.close()


def screens(study=None, pages=PAGES):
    """Each page's name and its screen, at rest."""
    with chromium() as browser:
        for page in pages:
            with opened(browser, page, study) as screen:
                screen.start_recording()
                yield page, screen
