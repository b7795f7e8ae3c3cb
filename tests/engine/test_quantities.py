import numpy as np
import pandas as pd
import pytest
import xarray as xr
from scipy.integrate import cumulative_trapezoid

import kinesep as ks
from kinesep.phantoms.assembly import fine_times, frame_means

SCHEDULES = {"10 s": np.full(150, 10.0), "unequal": np.repeat([2.0, 15, 60], [30, 40, 14])}
CLOSED_FORM = {
    "time_to_peak": 240,
    "mean_transit_time": 240,
    "half_time": 6.931 * 60,
    "ratio_20_min_to_peak": 0.2019,
    "nora": 0.479,
    "output_efficiency": 0.923,
}


def framed(function, durations):
    time = {"time": np.cumsum(durations) - durations / 2, "frame_duration": ("time", durations)}
    return xr.DataArray(frame_means(function(fine_times(durations) / 60), durations), time, "time")


def blood(t):
    return np.exp(-0.1 * t)


def kidney(t, transit=4):
    return 10 * (blood(np.maximum(t - transit, 0)) - blood(t))


@pytest.mark.parametrize("labelled", [True, False], ids=["with durations", "middles only"])
@pytest.mark.parametrize("schedule", SCHEDULES)
def test_closed_form_values(schedule, labelled):
    r, p = (framed(curve, SCHEDULES[schedule]) for curve in (kidney, blood))
    if not labelled:
        r, p = r.drop_vars("frame_duration"), p.drop_vars("frame_duration")
    found = ks.renogram(r, p)
    assert {name: found[name].item() for name in CLOSED_FORM} == pytest.approx(
        CLOSED_FORM, rel=0.02
    )
    np.testing.assert_allclose(found.retention.interp(lag=[100, 200, 300]), [1, 1, 0], atol=0.03)
    split = ks.split_function(3 * r, 2 * r, p)
    assert (split.integral.item(), split.patlak.item()) == pytest.approx((0.6, 0.6))


def test_time_zero_and_a_vascular_spike():
    def delayed(function):
        return framed(lambda t: np.where(t > 0.5, function(t - 0.5), 0), SCHEDULES["10 s"])

    spike = delayed(lambda t: 20 * np.exp(-12 * t))
    found = ks.renogram(delayed(kidney) + spike, delayed(blood), time_zero=30)
    assert (found.time_to_peak.item(), found.nora.item()) == pytest.approx((240, 0.479), rel=0.02)


def test_patlak_rutland_ignores_blood_in_the_kidney():
    r, p = (framed(curve, SCHEDULES["10 s"]) for curve in (kidney, blood))
    split = ks.split_function(3 * r, 2 * r + 4 * p, p)
    assert split.patlak == pytest.approx(0.6, abs=0.005) and split.integral < 0.5


def test_what_cannot_be_had_is_nan_with_a_reason():
    r, p = (framed(curve, SCHEDULES["10 s"]) for curve in (kidney, blood))
    rising = ks.renogram(framed(lambda t: kidney(t, 99), SCHEDULES["10 s"]), p)
    cases = [
        (ks.renogram(r[:60], p[:60]), {"half_time": "not reached", "nora": "20 minutes"}),
        (ks.renogram(r[:8], p[:8]), {"mean_transit_time": "uptake window"}),
        (ks.split_function(r[:8], r[:8], p[:8]), {"integral": "uptake window"}),
        (rising, {"time_to_peak": "still rising", "mean_transit_time": "not returned to zero"}),
    ]
    for found, reasons in cases:
        for name, reason in reasons.items():
            assert np.isnan(found[name]) and reason in found[name].reason
    assert rising.mean_transit_time_at_least > 1200
    r.time.attrs["units"] = "frames"
    with pytest.raises(ks.InputError, match="no timing"):
        ks.renogram(r, p)


def test_split_function_and_transit_time_of_phantoms():
    errors, transit = [], []
    for seed, share in enumerate([0.5, 0.4, 0.7, 0.2, 0.9, 0.1], 60):
        phantom = ks.phantoms.renogram(rng=seed, left_share=share)
        table = ks.renal_table(ks.renal_curves(phantom, ks.separate(phantom))).set_index("quantity")
        split = table.loc["Split function, integral"]
        errors.append(abs(split[split.side == "left"].value.to_numpy() - 100 * share))
        own = table[table.approach == "separated"].loc["Mean transit time, parenchyma"]
        transit += list(60 * own.value / phantom.transit_time)
    separated, conventional = np.mean(errors, axis=0)
    assert separated < min(2, conventional / 2)
    assert np.abs(np.subtract(transit, 1)).mean() < 0.1


def test_sides_follow_the_view():
    result = ks.separate(ks.phantoms.renogram(size=64))
    boxes = ks.find_kidneys(result)
    assert boxes["left"][1][1] <= 32 <= boxes["right"][1][0]
    assert ks.find_kidneys(result.assign_attrs(view="anterior"))["right"] == boxes["left"]


@pytest.mark.parametrize(
    ("trapping", "plot", "name"), [(True, ks.patlak, "ki"), (False, ks.logan, "vt")]
)
def test_known_ki_and_vt_are_recovered(trapping, plot, name):
    phantom = ks.phantoms.pet(5, trapping=trapping)
    samples = phantom.blood.rename(sample_time="time")
    exact = plot(phantom.curves, samples, t_star=1500)
    np.testing.assert_allclose(exact[name][1:], phantom[name][1:], rtol=0.05)

    result = ks.separate(phantom)
    relative = plot(result.curves, result.input_function)
    assert relative[name].isnull().all() and "not scaled" in relative[name].reason
    in_becquerels = (1000 * samples[[300, 600, 1200]]).assign_attrs(units="Bq/mL")
    maps = plot(ks.fitted(result), ks.scale_input(result, in_becquerels), t_star=1500)
    grey = phantom.images.sel(source="grey matter") > 0.97
    assert maps[name].where(grey).median() == pytest.approx(phantom[name][1].item(), rel=0.1)


def test_blood_that_ends_far_too_early_gives_no_number():
    phantom = ks.phantoms.pet()
    found = ks.patlak(phantom.curves[1], phantom.blood.rename(sample_time="time")[:200])
    assert np.isnan(found.ki) and "have blood values" in found.ki.reason


def test_logan_on_real_curves_agrees_with_a_plain_computation(data_dir):
    files = [data_dir / "pet-curves" / f"pbr28_{kind}data.csv" for kind in ("tac", "blood")]
    tacs, bloods = (pd.read_csv(file).groupby("PET") for file in files)
    for scan, tac in tacs:
        samples = bloods.get_group(scan)
        fine = np.arange(0, tac.Times.max() + 1)
        plasma = cumulative_trapezoid(
            np.interp(fine, samples.Time, samples.Cpl_metabcorr), initial=0
        )
        x = np.interp(tac.Times, fine, plasma) / tac.FC
        y = cumulative_trapezoid(tac.FC, tac.Times, initial=0) / tac.FC
        expected = np.polyfit(x[tac.Times >= 1800], y[tac.Times >= 1800], 1)[0]
        tissue, blood = (ks.read_blood(file, scan=scan, units="kBq/ml") for file in files)
        assert ks.logan(tissue.FC, blood.Cpl_metabcorr, 1800).vt == pytest.approx(
            expected, rel=0.01
        )
