"""Makes the manual's pictures again: python docs/pictures.py"""

import sys
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np

import kinesep as ks
from kinesep_dashboard.style import colour

sys.path.insert(0, str(Path(__file__).parents[1] / "benchmarks"))
from inputs import KIDNEY
from interfaces import ENDED, screens

FOLDER = Path(__file__).with_name("images")
SOURCES = 5
PRIORS = {
    "tuning-images": {"phi0": 1, "psi0": 1, "edge_weight": 0},
    "tuning-curves": {"alpha0": 1, "beta0": 1, "zeta0": 1e5, "eta0": 1, "theta0": 1e8, "rho0": 1e3},
}


def priors(name, changes):
    study = ks.phantoms.renogram(size=64)
    rows = {"defaults": {}} | {
        f"{key}\n= {value:g}": {key: value} for key, value in changes.items()
    }
    fits = ks.align([ks.separate(study, r_min=SOURCES, **options) for options in rows.values()])
    figure, axes = plt.subplots(
        len(rows),
        SOURCES + 3,
        figsize=(9.4, len(rows) + 0.3),
        width_ratios=[1] * SOURCES + [1.7] * 3,
        subplot_kw={"xticks": [], "yticks": []},
        layout="constrained",
    )
    for label, fit, (*tiles, curves, kernels, blood) in zip(rows, fits, axes, strict=True):
        tiles[0].set_ylabel(label, rotation=0, ha="right", va="center")
        for tile, source in zip(tiles, np.sort(fit.source)[:SOURCES], strict=True):
            own = fit.sel(source=source)
            tile.imshow(np.sqrt(own.images), cmap="gray", vmin=0, vmax=1)
            tile.spines[:].set(color=colour(source), linewidth=2)
            for plot, line in ((curves, own.curves), (kernels, own.kernels)):
                plot.plot(line / line.max(), color=colour(source), linewidth=1)
        blood.plot(fit.input_function, color="black", linewidth=1)
    for column, title in ((0, "Images"), (-3, "Curves"), (-2, "Kernels"), (-1, "Input")):
        axes[0, column].set_title(title)
    figure.savefig(FOLDER / f"{name}.png")


def pages(screen):
    """Each name, when the page shows it."""
    yield "dashboard"
    screen.go_to("Study")
    yield "dashboard-study"
    screen.go_to("Regions")
    screen.time(screen.drag, screen.on_canvas(np.transpose(KIDNEY), (128, 128)))
    screen.name("regions", 0, "Left kidney")
    yield "dashboard-regions"
    screen.go_to("Compare")
    screen.time(screen.option("r_max").fill, "3", until=ENDED)
    yield "dashboard-compare"
    screen.go_to("Sources")
    screen.click("Reset to defaults")
    screen.choose("Study", "fMRI, block design")
    screen.wait_for_text("board", "Task")
    yield "dashboard-fmri"


for name, changes in PRIORS.items():
    priors(name, changes)
for _, screen in screens(pages=["Served"]):
    for name in pages(screen):
        screen.page.mouse.click(700, 25)
        screen.page.wait_for_timeout(1500)
        screen.page.screenshot(path=FOLDER / f"{name}.png")
