"""Motion and two views on the page."""

import numpy as np
import xarray as xr

import kinesep as ks
from dashboard.desk import Desk
from dicom_files import dynamic_nm, save
from kinesep_dashboard.screen.layout import TABS


def test_the_path_is_plotted_in_millimetres_and_the_cine_plays_before_and_after(tmp_path):
    study = ks.phantoms.renal_patient(3, size=64, slide=2).sequence
    desk = Desk(study.assign_attrs(affine=np.diag([6, 6, 6, 1])), tab="Study")
    result = desk.fit()
    np.testing.assert_allclose(desk.drawn("shift"), 6 * result["shift"].T)
    desk.give("Frame", 100, "cine-card")
    np.testing.assert_array_equal(desk.drawn("cine"), study[100])
    desk.click("After")
    still = ks.corrected(study, result)
    np.testing.assert_array_equal(desk.drawn("cine"), still[100])
    xr.testing.assert_equal(ks.read(desk.download("Download corrected", tmp_path)), still)

    desk.click("Leave this frame out")
    assert np.flatnonzero(~desk.fit().frame_used).tolist() == [100]
    desk.click("Preparation")
    desk.give("Frames to leave out", "3, 10 - 12")
    assert np.flatnonzero(~desk.fit().frame_used).tolist() == [3, 10, 11, 12]
    desk.click("Export", "tabs")
    assert "Motion was corrected (rigid)" in desk.download("Download report", tmp_path).read_text()
    desk.click("Study", "tabs")
    desk.give("Correct", False)
    assert not desk.fit()["shift"].any() and "Not corrected" in desk.text("motion-card")


def test_both_views_are_offered_and_every_tab_takes_them(tmp_path, caplog):
    counts = np.round(10 * ks.phantoms.renal_patient(3, size=64, view="both").sequence.values)
    views = {"Anterior": counts[:, 0], "Posterior": counts[:, 1, :, ::-1]}
    path = save(dynamic_nm(views, [(120, 10_000, 0, 0)]), tmp_path / "two.dcm")
    desk = Desk(counts[:, 0])
    desk.upload("pick-study", {path.name: path.read_bytes()})
    desk.click("both", "question")
    result = desk.fit()
    for tab in TABS:
        desk.click(tab, "tabs")
        desk.until(lambda: "…" not in desk.text("message"))
    desk.click("Quantities", "tabs")
    desk.wait_for("geometric mean")
    desk.click("Sources", "tabs")
    for label, view in (("Posterior, mirrored", "posterior"), ("Anterior", "anterior")):
        desk.click(label, "views")
        np.testing.assert_allclose(desk.drawn("images"), result.images.sel(view=view))
    desk.click("Export", "tabs")
    assert "geometric mean" in desk.download("Download report", tmp_path).read_text()
    assert Desk(desk.download("Save workspace", tmp_path)).work.study.views == [
        "anterior",
        "posterior",
    ]
    assert not caplog.text
