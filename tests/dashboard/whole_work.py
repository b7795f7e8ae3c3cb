"""One whole piece of work, to be done on a served page and in a notebook alike."""

import subprocess
import sys

import numpy as np

import kinesep as ks
from dashboard.screen import npy, small_study

SHAPE = (32, 32)
KIDNEY = [[8, 20], [6, 16]]


def tune_a_kidney(screen, folder):
    """Open, box, fit, change a prior, compare, sweep, name, export and reopen."""
    path, page = folder / "kidneys.nc", screen.page
    ks.save(ks.phantoms.renogram(size=SHAPE[0]).sequence[::4], path)
    study = ks.read(path)
    screen.open_path(path)
    screen.see_sources("32 × 32")
    screen.click("Reset to defaults")

    screen.go_to("Regions")
    screen.drag(screen.on_canvas(np.transpose(KIDNEY), SHAPE))
    screen.press("regions", 0, "Crop")
    boxed = ks.separate(study, box=KIDNEY)
    region = ks.polygon_mask(SHAPE, [6, 16, 16, 6], [8, 8, 20, 20])
    screen.assert_plots("roi", "y", ks.roi_curve(study, region))
    screen.assert_plots("roi_sources", "y", ks.source_curves(boxed, region))

    screen.go_to("Compare")
    screen.wait_for_text("fits", "Box")
    screen.press("fits", 0, "Pin")
    screen.name("fits", 0, "<i>boxed")
    screen.wait_for_text("fits", "Unpin")
    screen.option("phi0").press("End")
    (prior,) = (o for o in ks.METHODS[ks.DEFAULT_METHOD].options if o.name == "phi0")
    sparse = ks.separate(study, box=KIDNEY, phi0=prior.slider[1])
    screen.assert_plots("compared_curves", "y", np.vstack([boxed.curves, sparse.curves]))
    screen.wait_for_text("differences", prior.label)
    screen.wait_for_text("differences", "<i>boxed")
    screen.press("fits", 1, "Restore")
    screen.wait_for_text("option-phi0", f": {prior.default:.3g}")

    screen.go_to("Sweep")
    screen.enter(page.locator(".sweep-across-values input"), "2, 3")
    screen.enter(page.locator(".sweep-upwards-values input"), "0.001, 0.01")
    screen.click("Run sweep")
    screen.wait_for_text("sweep-status", "Done: 4 of 4")
    page.locator("button.cell").first.click()
    chosen = ks.separate(study, box=KIDNEY, r_max=2, phi0=0.01)
    screen.assert_shows(chosen)
    screen.wait_for_end()

    screen.click("Edit sources")
    screen.name("sources", 0, "cortex")
    screen.eventually(lambda: "cortex" in screen.titles())
    screen.click("Edit sources")

    screen.go_to("Export")
    code = page.get_by_label("In Python").input_value()
    subprocess.run(
        [sys.executable, "-c", f"{code}\nks.save(result, 'again.nc')"], cwd=folder, check=True
    )
    np.testing.assert_allclose(ks.load(folder / "again.nc").curves, chosen.curves, rtol=1e-5)
    assert "cortex" in screen.download("Download report").path().read_text()
    saved = screen.download("Save workspace")

    screen.upload({"other.npy": npy(small_study())})
    screen.see_sources("20 × 24")
    screen.upload({saved.suggested_filename: saved.path().read_bytes()})
    screen.assert_shows(chosen)
    screen.eventually(lambda: "cortex" in screen.titles())
    screen.go_to("Compare")
    both = np.vstack([boxed.curves, chosen.curves])
    screen.assert_plots("compared_curves", "y", both)
    screen.wait_for_text("differences", "<i>boxed")
    screen.go_to("Regions")
    screen.row("regions").get_by_role("button", name="Uncrop").wait_for()
    screen.assert_plots("roi_sources", "y", ks.source_curves(chosen, region))
