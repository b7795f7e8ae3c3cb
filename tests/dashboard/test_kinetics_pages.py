"""The Quantities tab's pages for PET models, DCE and the liver."""

import nibabel as nib
import numpy as np
import pandas as pd
import pytest

import kinesep as ks
from dashboard.desk import Desk


def test_srtm_asks_for_a_reference_and_then_gives_pythons_numbers(tmp_path):
    desk = Desk(ks.phantoms.pet(shape=(32, 32, 32), trapping=False).sequence, tab="Quantities")
    result = desk.fit()
    desk.click("PET models")
    desk.wait_for("needs a reference")
    desk.give("Reference", "source 2")
    desk.wait_for("The reference is source 2")
    expected = ks.pet_kinetics(result, "SRTM", reference=2)
    table = pd.read_csv(desk.download("Download CSV", tmp_path))
    np.testing.assert_allclose(table.value, expected.table.value)
    maps = nib.load(desk.download("Download maps", tmp_path)).get_fdata()
    np.testing.assert_allclose(maps[..., 0].T, expected.maps.BP, rtol=1e-5, atol=1e-6)
    desk.give("Model", "One tissue")
    desk.wait_for("needs blood")
    blood = ks.phantoms.pet(shape=(32, 32, 32), trapping=False).blood.to_series()
    desk.upload(
        "pick-blood_table",
        {"b.csv": blood.to_csv(header=["plasma (kBq/ml)"], index_label="time (s)").encode()},
    )
    desk.wait_for("as it was measured")


def test_the_tab_opens_on_dce_and_the_report_has_its_table(tmp_path):
    desk = Desk(ks.phantoms.dce_patient(quantitative=True).sequence, tab="Quantities")
    desk.fit()
    desk.wait_for("needs")
    desk.give("T1 (s)", "1,2", "input-card")
    desk.wait_for("T1 is 1.2 s")
    assert np.isfinite(desk.drawn("modelled")[0]).all()
    desk.session.see(tab="Export")
    report = desk.download("Download report", tmp_path).read_text("utf-8")
    assert "Extended Tofts" in report
    assert "<th>Ktrans</th>" in report


def test_the_tab_opens_on_the_liver(data_dir, tmp_path):
    desk = Desk(ks.read(data_dir / "hepatobiliary" / "anterior.dcm"), tab="Quantities")
    desk.fit()
    desk.wait_for("from one view")
    desk.give("Body surface (m²)", "2")
    desk.wait_for("over body surface")
    values = pd.read_csv(desk.download("Download CSV", tmp_path)).value
    assert values[0] == pytest.approx(2 * values[1])
