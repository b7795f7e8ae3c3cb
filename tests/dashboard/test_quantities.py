"""The Quantities tab, against the engine's own tables."""

import json
import re

import numpy as np
import pandas as pd
import pytest

import kinesep as ks
from dashboard.desk import Desk
from dashboard.screen import small_study

RENOGRAM = ks.phantoms.renogram("unequal", size=64)


def quantities(*study, **options):
    desk = Desk(*study, tab="Quantities", **options)
    desk.fit()
    return settled(desk)


def settled(desk):
    desk.until(lambda: "Computing" not in desk.text("message") and not desk.text("dim").strip())
    return desk


@pytest.fixture
def csv_of(tmp_path):
    return lambda desk: pd.read_csv(desk.download("Download CSV", tmp_path))


def cells(desk, row):
    return re.findall("<td>(.*?)</td>", re.search(f"{row}</th>(.*?)</tr>", settled(desk).text())[1])


def samples_of(phantom, name):
    samples = phantom.blood.rename(sample_time="time")[[300, 600, 1200]]
    text = samples.to_series().rename(name).rename_axis("time (s)").to_csv()
    return samples, {"blood.csv": text.encode()}


def test_the_renal_table_follows_boxes_sides_roles_and_timing(csv_of, tmp_path):
    desk = quantities(RENOGRAM)
    result, pelves = desk.fit(), {}
    boxes = ks.find_kidneys(result)
    roles = ks.propose_roles(result, boxes)

    def assert_table(**timing):
        curves = ks.renal_curves(RENOGRAM, result, boxes, roles, pelves=pelves)
        expected = ks.renal_table(curves, **timing)
        np.testing.assert_allclose(csv_of(desk).value, expected.value, rtol=1e-6)
        np.testing.assert_allclose(desk.drawn("renogram")[:4], curves.kidney.values.reshape(4, -1))
        return expected

    split = assert_table().query("quantity == 'Split function, integral'").sort_values("side")
    assert cells(desk, "integral") == [
        f"{r.value:.1f}\xa0% ±{r.uncertainty:.2g}" for r in split.itertuples()
    ]
    assert "not confirmed" in desk.text("renal-basis")

    boxes["left"][1][0] -= 2
    desk.give("Left kidney", ", ".join(f"{first}-{stop - 1}" for first, stop in boxes["left"]))
    desk.click("Swap sides")
    boxes = {"left": boxes["right"], "right": boxes["left"]}
    desk.give("Time zero", "10,0")
    desk.act(desk.plot("renogram"), "drag", {"name": "window", "span": [80.2, 150]})
    pelvis = next(
        b for b in settled(desk).plot("kidneys").look["boxes"] if b["name"] == ["left", "pelvis"]
    )
    pelves["left"] = np.add(pelvis["box"], [[0, 0], [-1, 0]]).tolist()
    desk.act(desk.plot("kidneys"), "drag", pelvis | {"box": pelves["left"]})
    desk.give("Furosemide", "300")
    desk.click("Confirm sides and roles")
    assert_table(time_zero=10, uptake_window=(70, 140), furosemide=300)
    assert csv_of(desk).loc[0, ["time_zero_s", "uptake_to_s", "confirmed"]].tolist() == [
        10,
        140,
        True,
    ]

    reopened = quantities(desk.download("Save workspace", tmp_path))
    assert reopened.text("table-card") == desk.text("table-card")

    desk.give("Image sparsity", -2)
    desk.fit()
    assert "not confirmed" in settled(desk).text("renal-basis")
    for label, text in (("Uptake to", "30"), ("Time zero", "5000")):
        desk.give(label, text)
        assert "%" not in settled(desk).text("renal-table").partition("</style>")[2]
        desk.click("Undo")


def test_a_short_study_gives_reasons_and_no_numbers(csv_of):
    desk = quantities(RENOGRAM.sequence[:50])
    assert all(re.fullmatch(r"none \(\w\)", cell) for cell in cells(desk, "NORA at 20 min"))
    assert csv_of(desk).query("quantity == 'NORA at 20 min'").note.iloc[0] in desk.text()
    desk.click(
        next(e.look["label"] for e in desk.elements("role-blood") if e.look.get("pressed")),
        "role-blood",
    )
    assert "as the blood" in settled(desk).text("renal-basis")
    assert not desk.text("renal-table").strip() and not desk.control("Download CSV").look["enabled"]


@pytest.mark.parametrize(("method", "words"), [("smooth-dc", "no timing"), ("st-sobi", "tracer")])
def test_an_unsuitable_fit_says_why(method, words):
    desk = quantities(small_study(), method, r_max=3)
    desk.click("Renal")
    assert words in settled(desk).text("message")


def test_one_cropped_kidney_of_a_transposed_study_with_a_late_injection():
    study = ks.phantoms.renogram(size=64).sequence.shift(time=6, fill_value=0)
    desk = quantities(study.transpose("x", "y", "time"), box=[(12, 31), (14, 42)])
    assert "Time zero is at 60 s" in desk.text("renal-basis")
    assert ["none" in cell for cell in cells(desk, "Time to peak")] == [False, False, True, True]
    assert all("none" in cell for cell in cells(desk, "integral"))
    desk.click("Swap sides")
    assert ["none" in cell for cell in cells(desk, "Time to peak")] == [True, True, False, False]


def test_the_page_asks_for_units_and_keeps_a_row_for_each_source(csv_of):
    phantom = ks.phantoms.pet()
    desk = quantities((1000 * phantom.sequence).drop_attrs(deep=False))
    for row in (1, 2):
        desk.name(row, "brain")
    desk.click("PET")
    samples, upload = samples_of(phantom, "blood")
    settled(desk).upload("pick-blood", upload)
    assert set(csv_of(desk).units) == {"relative"}
    assert "state the units of the image and of the blood" in desk.text("pet-basis")
    desk.give("Image's unit", "Bq/ml")
    desk.give("Samples' unit", "kBq/ml")
    result = ks.separate(phantom)
    ki = ks.patlak(result.curves, ks.scale_input(result, samples)).ki
    assert csv_of(desk).value[: len(ki)].max() == pytest.approx(ki.max().item(), rel=0.3)
    assert cells(desk, r"brain \(2\)") != cells(desk, r"brain \(3\)")


def test_pet_is_relative_until_blood_is_loaded(csv_of):
    phantom = ks.phantoms.pet()
    desk = quantities(phantom)
    result, table = desk.fit(), csv_of(desk)
    relative = ks.patlak(result.curves, result.input_function).relative_ki
    np.testing.assert_allclose(table.value[: len(relative)], relative, rtol=1e-6)
    assert set(table.units) == {"relative"} and "Relative values only" in desk.text()

    samples, upload = samples_of(phantom, "<i>plasma (kBq/ml)")
    desk.upload("pick-blood", upload)
    desk.give("t* (s)", "1500")
    assert "Logan VT is relative" in settled(desk).text("pet-basis")
    desk.give("Samples are", "whole blood")
    blood, table = ks.scale_input(result, samples), csv_of(desk)
    ki, logan = ks.patlak(result.curves, blood, 1500).ki, ks.logan(result.curves, blood, 1500)
    np.testing.assert_allclose(table.value, [*ki, *logan.vt.where(logan.vt > 0)], rtol=1e-6)
    assert table.note.notna().equals(table.value.isna())
    expected = ks.patlak(ks.fitted(result), blood, 1500).ki.where(result["mask"])
    np.testing.assert_allclose(desk.drawn("pet_map"), expected, atol=1e-6)
    (scale,) = (e.look["ticks"] for e in desk.elements() if e.kind == "colour_bar")
    assert float(scale[0]) == pytest.approx(np.nanquantile(expected, 0.995), rel=0.01)
    desk.click("Logan VT")
    np.testing.assert_allclose(settled(desk).drawn("points"), logan.plot_y[logan.used].T)
    assert json.loads(json.dumps(desk.work.choices)) == desk.work.choices

    desk.give("t* (s)", "3400")
    assert csv_of(desk).value.isna().all() and "fewer than three frames" in desk.text()


def test_a_pinned_blood_table_serves_the_quantities(csv_of):
    phantom = ks.phantoms.pet()
    desk = quantities(phantom, input_function=phantom.blood.rename(sample_time="time"))
    assert "1/min" in set(csv_of(desk).units)
