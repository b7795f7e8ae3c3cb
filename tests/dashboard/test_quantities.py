"""The Quantities tab, against the engine's own tables."""

import io
import json
import re

import numpy as np
import pandas as pd
import pytest

import kinesep as ks
from dashboard.screen import delivered, small_study
from dashboard.servers import eventually
from kinesep_dashboard import Explorer
from kinesep_dashboard.model import files, steering
from kinesep_dashboard.tabs.quantities.tab import Quantities

RENOGRAM = ks.phantoms.renogram("unequal", size=64)


def page_of(explorer):
    explorer.wait()
    explorer.state.advance()
    tab = Quantities(explorer.state)
    tab.refresh(0)
    return settled(tab.parts[0])


def settled(page):
    def check():
        page.state.advance()
        page.refresh(0)
        return page.table.styles["opacity"] == "1" and not page.state.reader.busy

    eventually(check)
    return page


def csv_of(page):
    settled(page).csv.press()
    return pd.read_csv(io.BytesIO(delivered(page.state)[1]))


def cells(page, row):
    return re.findall("<td>(.*?)</td>", re.search(f"{row}</th>(.*?)</tr>", page.table.object)[1])


def test_the_renal_table_follows_boxes_sides_roles_and_timing(tmp_path):
    explorer = Explorer(RENOGRAM)
    page, result = page_of(explorer), explorer.result
    boxes = ks.find_kidneys(result)
    roles = ks.propose_roles(result, boxes)

    pelves = {}

    def assert_table(**timing):
        curves = ks.renal_curves(RENOGRAM, result, boxes, roles, pelves=pelves)
        expected = ks.renal_table(curves, **timing)
        np.testing.assert_allclose(csv_of(page).value, expected.value, rtol=1e-6)
        np.testing.assert_allclose(page.curves.data["y"][:4], curves.kidney.values.reshape(4, -1))
        return expected

    split = assert_table().query("quantity == 'Split function, integral'").sort_values("side")
    assert cells(page, "integral") == [
        f"{row.value:.1f}\xa0% ±{row.uncertainty:.2g}" for row in split.itertuples()
    ]
    assert "not confirmed" in page.basis.object

    page.picture.boxes["left"].model.left -= 2.2
    boxes["left"][1][0] -= 2
    page.swap()
    boxes = {"left": boxes["right"], "right": boxes["left"]}
    page.time_zero.model.location = 10.3
    page.window.model.update(left=80, right=150)
    pelvis = settled(page).picture.pelves["left"].model
    pelvis.left -= 1
    pelves["left"] = np.array(
        [[-pelvis.top, -pelvis.bottom], [pelvis.left, pelvis.right]], int
    ).tolist()
    page.furosemide.value = 300
    settled(page).confirm()
    assert_table(time_zero=10, uptake_window=(70, 140), furosemide=300)
    assert csv_of(page).loc[0, ["time_zero_s", "uptake_to_s", "confirmed"]].tolist() == [
        10,
        140,
        True,
    ]
    assert "are confirmed" in page.basis.object

    explorer.save_workspace(path := tmp_path / f"work{ks.WORKSPACE_SUFFIX}")
    reopened = page_of(Explorer(path))
    assert (reopened.table.object, reopened.basis.object) == (page.table.object, page.basis.object)

    explorer.state.set_option("phi0", 0.01)
    explorer.wait()
    assert "not confirmed" in settled(page).basis.object
    for bad in ({"window": [90, 30]}, {"window": None, "time_zero": 5000}):
        page.choose(**bad)
        assert settled(page).body.visible
        assert "%" not in page.table.object.partition("</style>")[2]


def test_a_short_study_gives_reasons_and_no_numbers():
    page = page_of(Explorer(RENOGRAM.sequence[:50]))
    assert all(re.fullmatch(r"none \(\w\)", cell) for cell in cells(page, "NORA at 20 min"))
    assert csv_of(page).query("quantity == 'NORA at 20 min'").note.iloc[0] in page.table.object
    page.blood.value = []
    assert "as the blood" in settled(page).basis.object
    assert not page.table.object
    assert page.csv.button.disabled


@pytest.mark.parametrize(("method", "words"), [("smooth-dc", "no timing"), ("st-sobi", "tracer")])
def test_an_unsuitable_fit_says_why(method, words):
    page = page_of(Explorer(small_study(), method, r_max=3))
    assert words in page.message.object
    assert not page.body.visible


def test_the_page_asks_for_units_and_keeps_a_row_for_each_source():
    phantom = ks.phantoms.pet()
    explorer = Explorer((1000 * phantom.sequence).drop_attrs(deep=False))
    explorer.wait()
    for label in (2, 3):
        steering.rename(explorer.state, label, "brain")
        explorer.wait()
    explorer.state.extras = {"quantities": {"kind": "PET"}}
    page = page_of(explorer)
    samples = phantom.blood.rename(sample_time="time")[[300, 600, 1200]]
    text = samples.to_series().rename_axis("time (s)").to_csv()
    page.open_blood(files.uploaded({"blood.csv": text.encode()}))
    assert set(csv_of(page).units) == {"relative"}
    assert "state the units of the image and of the blood" in page.basis.object
    page.statements["image_units"].value = "Bq/ml"
    page.statements["blood_units"].value = "kBq/ml"
    result = ks.separate(phantom)
    ki = ks.patlak(result.curves, ks.scale_input(result, samples)).ki
    assert csv_of(page).value[: len(ki)].max() == pytest.approx(ki.max().item(), rel=0.3)
    assert cells(page, r"brain \(2\)") != cells(page, r"brain \(3\)")


def test_one_cropped_kidney_of_a_transposed_study_with_a_late_injection():
    study = ks.phantoms.renogram(size=64).sequence.shift(time=6, fill_value=0)
    page = page_of(Explorer(study.transpose("x", "y", "time"), box=[(12, 31), (14, 42)]))
    assert list(page.found.boxes) == ["left"] and "Time zero is at 60 s" in page.basis.object
    assert ["none" in cell for cell in cells(page, "Time to peak")] == [False, False, True, True]
    assert all("none" in cell for cell in cells(page, "integral"))
    page.swap()
    assert list(settled(page).found.boxes) == ["right"]


def test_pet_is_relative_until_blood_is_loaded():
    phantom = ks.phantoms.pet()
    explorer = Explorer(phantom)
    page, result = page_of(explorer), explorer.result
    relative = ks.patlak(result.curves, result.input_function).relative_ki
    table = csv_of(page)
    np.testing.assert_allclose(table.value[: len(relative)], relative, rtol=1e-6)
    assert set(table.units) == {"relative"}
    assert "Relative values only" in page.basis.object

    samples = phantom.blood.rename(sample_time="time")[[300, 600, 1200]]
    text = samples.to_series().rename("<i>plasma (kBq/ml)").rename_axis("time (s)").to_csv()
    page.open_blood(files.uploaded({"blood.csv": text.encode()}))
    settled(page).t_star.model.location = 1500
    assert "Logan VT is relative" in settled(page).basis.object
    page.statements["blood_kind"].value = "whole blood"
    blood, table = ks.scale_input(result, samples), csv_of(page)
    ki, logan = ks.patlak(result.curves, blood, 1500).ki, ks.logan(result.curves, blood, 1500)
    np.testing.assert_allclose(table.value, [*ki, *logan.vt.where(logan.vt > 0)], rtol=1e-6)
    assert table.note.notna().equals(table.value.isna())
    assert "&lt;i&gt;plasma" in page.basis.object
    expected = ks.patlak(ks.fitted(result), blood, 1500).ki.where(result["mask"])
    np.testing.assert_allclose(page.map.source.data["image"][0], expected, atol=1e-6)
    page.plot.value = "Logan VT"
    np.testing.assert_allclose(settled(page).points.data["y"], logan.plot_y.values.ravel())
    assert json.loads(json.dumps(explorer.state.extras)) == explorer.state.extras

    page.t_star.model.location = 3400
    assert csv_of(page).value.isna().all()
    assert "fewer than three frames" in page.table.object
