"""What each kind of method adds to the page, in a real browser."""

import numpy as np

import kinesep as ks
from dashboard.screen import npy, small_study

STUDY = small_study()


def stacked(rows, height):
    rows = np.asarray(rows)
    return height * rows / np.abs(rows).max(axis=1, keepdims=True) - np.arange(len(rows))[:, None]


def test_regions_rates_and_hints(screen):
    screen.use("faroi")
    screen.assert_plots("roi_probability", "image", ks.separate(STUDY, "faroi").roi_probability)

    screen.use("cam-cm")
    fit = ks.separate(STUDY, "cam-cm")
    screen.assert_shows(fit)
    screen.wait_for_text("rates", f"^{fit.ktrans[-1]:.3g}$")
    screen.wait_for_text("rates", f"^{fit.kep[-1]:.3g}$")

    screen.use("smooth-dc")
    screen.unfold("Hints and blood")
    hints = {"blood": STUDY[0] > 100, "hint 1": STUDY[-1] > 100}
    screen.upload({f"{name}.npy": npy(mask) for name, mask in hints.items()}, into="pick-hints")
    screen.wait_for_text("attached-hints", "blood, hint 1")
    screen.upload({"heart.npy": npy(hints["blood"])}, into="pick-input_function")
    fit = ks.separate(STUDY, "smooth-dc", hints=hints, input_function=hints["blood"])
    screen.assert_shows(fit)
    screen.assert_plots("input_function", "y", fit.input_function)
    assert set(hints) <= set(screen.titles())


def test_fmri_leads_to_a_signed_method_and_follows_its_task(screen, tmp_path):
    phantom = ks.phantoms.fmri(shape=(20, 24), frames=100, sources=4)
    ks.save(phantom.sequence, tmp_path / "bold.nc")
    screen.open_path(tmp_path / "bold.nc")
    screen.click(f"Use {ks.METHODS['st-local'].title}")
    screen.wait_for_text("board", "Source maps")
    screen.option("temporal_weight").press("End")
    screen.option("r_max").fill("12")
    fit = ks.separate(phantom, "st-local", r_max=12, temporal_weight=1)
    screen.assert_plots("z_maps", "image", fit.z_maps.where(abs(fit.z_maps) >= 2.5))
    screen.page.locator(".threshold input").press("Home")
    screen.assert_plots("z_maps", "image", fit.z_maps)
    screen.assert_plots("mean_image", "image", [fit.baseline] * 12)
    screen.assert_plots("courses", "y", stacked(fit.curves[:10], 0.36))
    screen.assert_plots("spectra", "y", stacked(ks.spectra(fit)[:10], 0.8) - 0.3)
    screen.assert_plots("singular_values", "y", fit.singular_values[:12])
    screen.page.mouse.move(*screen.on_tile(11, name="z_maps"), steps=3)
    screen.assert_plots("courses", "y", stacked(fit.curves[10:], 0.36))

    events = "onset\tduration\n" + "".join(f"{onset}\t22\n" for onset in range(20, 200, 50))
    screen.upload({"events.tsv": events.encode()}, into="pick-task")
    r = ks.task_correlation(fit, phantom.task)
    best = int(abs(r).idxmax())
    screen.wait_for_text("board", f"source {best}, r = {r.sel(source=best):.2f}")
