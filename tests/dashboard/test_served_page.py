"""The page in a real browser, against the engine's own results."""

import re
import zipfile
from itertools import islice
from pathlib import Path

import numpy as np
import pytest
import xarray as xr

import kinesep as ks
from dashboard.screen import FIND, npy, small_study
from dashboard.servers import serving
from kinesep_dashboard.session.downloads import PART_BYTES

APP = Path(__file__).parents[2] / "dashboard" / "app.py"
STUDY = small_study()


@pytest.fixture(scope="module")
def fit():
    return ks.separate(STUDY)


def test_panel_serve_opens_on_the_phantom_and_fits_the_screen(visit):
    phantom = next(iter(ks.phantoms.EXAMPLES.values()))()
    expected = ks.separate(phantom)
    arguments = ("serve", APP, "--address", "127.0.0.1", "--port", "0")
    with serving("panel", *arguments) as url:
        screen = visit(url)
        screen.assert_shows(expected)
        screen.assert_plots("input_function", "y", expected.input_function)
        screen.assert_plots("kernels", "y", expected.kernels)
        screen.assert_plots("convergence", "y", expected.change)
        removals = expected.iteration[1:][np.diff(expected.n_sources) < 0]
        screen.assert_plots("removals", "x", removals.values)
        scores = ks.score(expected, phantom)
        peaks = expected.curves.sel(source=scores.match.values).max("time").values[:, None]
        screen.assert_plots(
            "true_curves", "y", peaks * (phantom.curves / phantom.curves.max("time"))
        )
        screen.wait_for_text("board", f"MAE {scores.mae.mean():.2g}, MSE {scores.mse.mean():.2g}")
        low, high = (expected.curves + k * expected.curves_std for k in (-2, 2))
        screen.assert_plots("bands", "y", np.hstack([high, low[:, ::-1]]))
        assert all(
            screen.column("borders", "colour", "images") == screen.column("curves", "colour")
        )
        board = screen.page.locator(".board").bounding_box()
        assert board["y"] + board["height"] <= 720
        assert board["x"] + board["width"] <= 1280
        saved = screen.download("Save workspace").path()
        assert saved.stat().st_size > PART_BYTES
        xr.testing.assert_equal(ks.load_workspace(saved).sequence, phantom.sequence)


def test_settings_refit_one_session_only_and_a_proxy_gets_no_paths(
    screen, visit, address, fit, tmp_path
):
    other = visit(address, extra_http_headers={"X-Forwarded-For": "192.0.2.7"})
    other.assert_shows(fit)

    box = screen.page.locator(".option-r_max input").bounding_box()
    screen.page.mouse.move(box["x"] + box["width"] / 2, box["y"] + box["height"] / 2)
    screen.page.mouse.down()
    screen.page.mouse.move(box["x"] + box["width"] / 11, box["y"] + box["height"] / 2, steps=8)
    screen.assert_shows(ks.separate(STUDY, r_max=2))  # with the button still held
    screen.page.mouse.up()

    screen.option("psi0").press("End")
    screen.choose("Scaling", "standardize")
    (psi0,) = (o.slider[1] for o in ks.METHODS[ks.DEFAULT_METHOD].options if o.name == "psi0")
    screen.assert_shows(ks.separate(STUDY, r_max=2, psi0=psi0, scaling="standardize"))
    other.assert_shows(fit)

    screen.click("Reset to defaults")
    screen.assert_shows(fit)
    screen.wait_for_text("option-r_max", rf": {fit.options['r_max']} \(auto\)")

    other.unfold("Preparation")
    other.page.locator(".pick-mask").wait_for()
    assert other.page.get_by_label("Path, then Enter").count() == 0
    other.upload({"flipped.npy": npy(STUDY[:, ::-1])})
    other.assert_plots("total", "y", STUDY.sum(axis=(1, 2)))
    (tmp_path / "timing.csv").write_text("duration (s)\n" + "10\n" * len(STUDY))
    other.enter(other.page.get_by_label("Timing"), tmp_path / "timing.csv")
    other.wait_for_text("problem", "no timing")
    other.upload({"timing.csv": (tmp_path / "timing.csv").read_bytes()}, into="timing")
    other.wait_for_text("summary", "over 300 s")


def test_plots_are_linked(screen, fit):
    mouse, count = screen.page.mouse, fit.sizes["source"]
    screen.assert_shows(fit)

    screen.wait_for_end()
    screen.point_at_tile(1)
    top = int(fit.curves[:, -3].argmax("source"))
    mouse.move(*screen.at("curves", fit.time[-3], fit.curves[top, -3]), steps=3)
    screen.assert_plots("borders", "alpha", np.where(np.arange(count) == top, 1, 0.25), "images")
    mouse.move(0, 0)
    screen.assert_plots("curves", "alpha", np.ones(count))

    model = xr.dot(fit.images, fit.curves, dim="source").transpose("time", ...).values
    mouse.click(*screen.at("curves", fit.time[17], fit.curves.max() / 2))
    screen.assert_plots("frames", "image", [STUDY[17], model[17]])
    screen.assert_plots("residual", "image", [STUDY[17] - model[17]])
    screen.page.locator(".cursor input").press("ArrowRight")
    screen.assert_plots("frames", "image", [STUDY[18], model[18]])

    mouse.click(*screen.on_tile(0, down=5.5 / 20, right=7.5 / 24))
    screen.assert_plots("pixel_measured", "y", STUDY[:, 5, 7])
    screen.assert_plots("pixel_fitted", "y", model[:, 5, 7])
    screen.assert_plots("pixel_parts", "y", fit.images[:, 5, 7] * fit.curves)

    mouse.move(*screen.on_tile(0, down=0.02, right=0.02))
    mouse.wheel(0, -100)
    screen.assert_plots("images", "image", fit.images[:, :16, :19])
    screen.assert_plots("frames", "image", [STUDY[18, :16, :19], model[18, :16, :19]])
    mouse.move(*screen.on_tile(0, down=0.9, right=0.9))
    mouse.down()
    mouse.move(*screen.on_tile(0, down=0.1, right=0.1), steps=6)
    mouse.up()
    screen.assert_plots("images", "image", fit.images[:, 4:, 5:])
    mouse.dblclick(*screen.on_tile(0))
    screen.assert_plots("images", "image", fit.images)

    mouse.move(*screen.at("curves", fit.time[10], fit.curves.max() / 2))
    mouse.wheel(0, -300)
    starts = f"['curves', 'pixel', 'input_function'].map(n => ({FIND})(n).x_range.start)"
    screen.eventually(lambda: min(screen.page.evaluate(starts)) > fit.time[0])


def test_download_replay_pause_and_a_setting_out_of_range(screen, fit):
    first, second = islice(ks.iterate(STUDY), 2)
    for _again in range(2):
        xr.testing.assert_allclose(ks.load(screen.download().path()).curves, fit.curves)

    screen.choose("Format", f".ica · {ks.RESULT_FORMATS['.ica']}")
    with zipfile.ZipFile(screen.download().path()) as archive:
        mix = np.loadtxt(
            archive.open(next(n for n in archive.namelist() if n.endswith(".ica/melodic_mix")))
        )
    assert mix.shape == fit.curves.T.shape

    screen.page.locator(".scrubber input").press("Home")
    screen.assert_shows(first)
    screen.click("Step")
    screen.assert_shows(second)
    screen.wait_for_text("status", f"Paused · iteration 2 of {fit.n_iter}")
    screen.click("Back")
    screen.assert_shows(first)
    screen.click("Resume")
    screen.assert_shows(fit)

    screen.unfold("Solver")
    screen.enter(screen.option("max_iter"), 0)
    screen.wait_for_text("problem", "“Most iterations” must be")
    screen.eventually(lambda: screen.option("max_iter").input_value() == "1000")
    screen.option("r_max").fill("2")
    screen.enter(screen.option("r_min"), 3)
    screen.wait_for_text("status", "No fit")
    board = screen.page.locator(".board")
    screen.eventually(lambda: "grayscale(1)" in board.evaluate("e => getComputedStyle(e).filter"))
    screen.eventually(screen.page.get_by_role("button", name="Download result").is_disabled)

    screen.click("Reset to defaults")
    screen.enter(screen.option("tol"), 0)
    screen.enter(screen.option("max_iter"), "1e5")
    screen.wait_for_text("status", "Separating")
    screen.click("Pause")
    screen.wait_for_text("status", "Paused")
    status = screen.page.locator(".status b").inner_text()
    iteration = int(re.search(r"iteration (\d+)", status)[1])
    screen.assert_shows(next(islice(ks.iterate(STUDY, tol=0, max_iter=10**5), iteration - 1, None)))
    assert screen.page.locator(".problem:visible").count() == 0
