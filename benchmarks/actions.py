"""Each action of the dashboard, served and in JupyterLab, on a renogram and on a whole volume.

A cell gives the seconds from the input to the first repaint, and to the last.
"""

import argparse
import tempfile
from pathlib import Path

import numpy as np
from inputs import KIDNEY, RENOGRAM, VOLUME, saved
from interfaces import ENDED, PAGES, screens
from timing import Table

STUDIES = {"renogram": RENOGRAM, "volume": VOLUME}
TABS = {
    "Study": None,
    "Composite": None,
    "Regions": None,
    "Compare": None,
    "Sweep": None,
    "Trust": ("trust-findings", "times the noise"),
    "Quantities": ("table-card", "Patlak Ki|Split"),
    "Export": None,
    "Sources": None,
}


def looking(screen, is_volume):
    page = screen.page
    for tab, until in TABS.items():
        yield (
            f"{tab} tab" + ", again" * (tab == "Sources"),
            screen.time(screen.go_to, tab, until=until),
        )
    yield "Any tab again, the slowest", np.max([screen.time(screen.go_to, tab) for tab in TABS], 0)
    yield "Open a section of the settings", screen.time(screen.unfold, "Solver")
    yield "Click a pixel", screen.time(page.mouse.click, *screen.on_tile(0))
    yield "Zoom", screen.time(page.mouse.wheel, 0, -100)
    screen.time(page.mouse.dblclick, *screen.on_tile(0))
    yield "Move the time cursor", screen.time(page.locator(".cursor input").press, "ArrowRight")
    if is_volume:
        yield "Change the slice", screen.time(page.locator(".slice input").press, "ArrowRight")
    yield "Step back", screen.time(screen.click, "Back")
    screen.time(screen.click, "Resume", until=ENDED)


def fitting(screen, is_volume):
    keys = ["ArrowLeft", "ArrowRight"] * (1 if is_volume else 3)
    for name, order in (("r_max", keys), ("phi0", keys[::-1])):
        moves = [screen.time(screen.option(name).press, key, until=ENDED) for key in order]
        yield f"Move `{name}`", np.median(moves, axis=0)
    if not is_volume:
        screen.time(screen.use, "bss+", until=ENDED)
        yield "Change the method", screen.time(screen.use, "smooth-dc", until=ENDED)


def editing(screen, is_volume):
    yield "Open the drawer", screen.time(screen.click, "Edit sources")
    yield "Name a source", screen.time(screen.name, "sources", 0, "blood")
    for row in (1, 2):
        screen.row("sources", row).get_by_role("checkbox").click()
    screen.rest()
    for label in ("Merge", "Refit", "Undo"):
        yield label, screen.time(screen.click, label, until=ENDED)
    yield "Close the drawer", screen.time(screen.click, "Edit sources")
    yield "Compare two fits", screen.time(screen.go_to, "Compare")
    yield "Pin a fit", screen.time(screen.press, "fits", 0, "Pin")
    yield "Restore a fit", screen.time(screen.press, "fits", -1, "Restore")


def judging(screen, is_volume):
    screen.time(screen.go_to, "Trust", until=TABS["Trust"])
    yield (
        "Score stability",
        screen.time(screen.click, "Score stability", until=("trust-scores", r"\d")),
    )
    screen.time(screen.go_to, "Quantities", until=TABS["Quantities"])
    field = screen.page.get_by_label("t* (s)" if is_volume else "Time zero (s)")
    yield "Change t* or time zero", screen.time(screen.enter, field, 1200 if is_volume else 10)
    yield "Download the table", [screen.time_download("Download CSV")]
    screen.time(screen.go_to, "Export")
    yield "Download the report", [screen.time_download("Download report")]
    yield "Save the workspace", [screen.time_download("Save workspace")]


def sweeping(screen, is_volume):
    screen.time(screen.go_to, "Regions")
    box = [(50, 80), (50, 80)] if is_volume else KIDNEY
    yield "Draw a box", screen.time(screen.drag, screen.on_canvas(np.transpose(box), (128, 128)))
    yield "Crop to it", screen.time(screen.press, "regions", 0, "Crop", until=ENDED)
    screen.time(screen.go_to, "Sweep")
    done = ("sweep-status", "Done: 25 of 25")
    yield "5 x 5 sweep of the box", screen.time(screen.click, "Run sweep", until=done)
    screen.click("Run sweep")
    screen.wait_for_text("sweep-status", "Fitting")
    yield "Change tab during a sweep", [screen.time_to_show("Composite", ".legend")]
    screen.go_to("Sweep")
    screen.wait_for_text(*done)
    screen.rest()
    yield (
        "Open a cell",
        screen.time(screen.page.locator("button.cell").nth(12).click, until=ENDED),
    )
    screen.time(screen.go_to, "Regions")
    screen.time(screen.press, "regions", 0, "Uncrop", until=ENDED)
    screen.time(screen.go_to, "Sources")


def streaming(screen, is_volume):
    """A fit of six sources that is not allowed to end."""
    for option, value in (("r_min", 6), ("tol", 0), ("max_iter", 100_000)):
        screen.enter(screen.option(option), value)
    screen.option("r_max").fill("6")
    screen.wait_for_text("status", "Separating.*6 sources")
    yield "Between frames of a running fit", [1 / screen.frame_rate()]
    yield "Change tab during a fit", [screen.time_to_show("Composite", ".legend")]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--pages", nargs="+", choices=PAGES, default=PAGES)
    parser.add_argument("--studies", nargs="+", choices=STUDIES, default=STUDIES)
    arguments, table = parser.parse_args(), Table("Action")
    with tempfile.TemporaryDirectory() as folder:
        for label in arguments.studies:
            size = STUDIES[label]
            for page, screen in screens(saved(size, Path(folder)), arguments.pages):
                for part in (looking, fitting, editing, judging, sweeping, streaming):
                    for action, seconds in part(screen, size == VOLUME):
                        table.put(action, f"{page}, {label}", *seconds)
    print(table)


if __name__ == "__main__":
    main()
