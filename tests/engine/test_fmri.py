"""fMRI as it is really scanned: preparation beside nilearn's, the count, tasks and artefacts."""

import json

import nibabel as nib
import numpy as np
import pandas as pd
import pytest
import xarray as xr
from fsl.data import fixlabels
from nilearn import image, signal
from scipy.fft import dct

import kinesep as ks
from kinesep.cli.run import main

MOTION = [f"{kind}_{axis}" for kind in ("trans", "rot") for axis in "xyz"]


@pytest.fixture(scope="module")
def study():
    return ks.phantoms.fmri(shape=(24, 24), frames=120, sources=4, noise=0.3, head=False).sequence


def flat(data):
    return np.asarray(data, float).reshape(len(data), -1)


def leading(matrix, rank=4):
    matrix = matrix - matrix.mean(axis=0)
    u, s, vt = np.linalg.svd(matrix - matrix.mean(axis=1, keepdims=True), full_matrices=False)
    return u[:, :rank] * s[:rank] @ vt[:rank]


def product(result):
    return flat(xr.dot(result.curves, result.images, dim="source"))


def fmriprep_table(frames, seed=0):
    names = ["global_signal", "csf", "white_matter", *MOTION, "a_comp_cor_00"]
    table = pd.DataFrame(
        np.random.default_rng(seed).normal(size=(frames, 10)).cumsum(0), None, names
    )
    return table.assign(framewise_displacement=table.trans_x.diff().abs())


def test_confounds_and_trends_leave_as_in_nilearn(study, tmp_path):
    (table := fmriprep_table(120)).to_csv(tmp_path / "c.tsv", sep="\t", na_rep="n/a", index=False)
    result = ks.separate(
        study, "st-local", r_max=4, detrend=1, confounds=ks.read_confounds(tmp_path / "c.tsv")
    )
    used = table[["csf", "white_matter", *MOTION]].values
    expected = signal.clean(flat(study), confounds=used, standardize=None, filter=False)
    np.testing.assert_allclose(product(result), leading(expected), atol=0.02)
    ks.save(result, tmp_path / "fit.nc")
    again = ks.separate(study, **ks.settings_of(ks.load(tmp_path / "fit.nc")))
    np.testing.assert_allclose(again.curves, result.curves)
    np.testing.assert_allclose(
        ks.separate(study, "st-local", r_max=4, detrend=1, confounds=table).curves,
        result.curves,
        atol=1e-3,
    )


def test_the_high_pass_is_nilearns_and_the_low_pass_leaves_nothing_above(study):
    result = ks.separate(study, "st-local", r_max=4, high_pass=0.02)
    expected = signal.clean(
        flat(study), detrend=False, standardize=None, filter="cosine", high_pass=0.02, t_r=2
    )
    np.testing.assert_allclose(product(result), leading(expected), atol=0.02)
    power = (
        dct(ks.separate(study, "st-local", r_max=8, high_pass=0.02, low_pass=0.05).curves.values)
        ** 2
    )
    hertz = np.arange(120) / 480
    assert power[:, (hertz < 0.02) | (hertz > 0.05)].sum() < 1e-8 * power.sum()


def test_smoothing_is_nilearns_on_voxels_that_are_no_cubes():
    volume = ks.phantoms.fmri(shape=(8, 12, 14), frames=40, sources=3, head=False).sequence
    affine = np.diag([2, 3, 4, 1])
    result = ks.separate(volume.assign_attrs(affine=affine), "st-local", r_max=4, smoothing=6)
    expected = image.smooth_img(nib.Nifti1Image(volume.values.T, affine), 6).get_fdata().T
    np.testing.assert_allclose(product(result), leading(flat(expected)), atol=0.02)
    np.testing.assert_allclose(result.baseline, volume.mean("time"), rtol=1e-5)


def test_unsteady_volumes_are_found_in_each_run_and_are_no_source(study):
    gain = np.ones(120)
    gain[[0, 1, 2, 60]] = 1.3, 1.1, 1.04, 1.2
    result = ks.separate(study * gain[:, None, None], "st-local", r_max=4, runs=2)
    assert "left out: 3, 1" in result.notes[0]
    np.testing.assert_allclose(result.curves[:, gain > 1], 0, atol=1e-2)
    assert ks.score(result, ks.separate(study, "st-local", r_max=4, runs=2)).map_r.min() > 0.97
    assert ks.separate(study, "st-local", r_max=4).notes == []


@pytest.mark.parametrize("scaling", ["none", "standardize"])
def test_the_fit_follows_the_data_with_runs_trends_and_confounds(study, scaling):
    table, pattern = fmriprep_table(120), np.random.default_rng(0).random((2, 24, 24))
    drift = np.tile(np.linspace(0, 1, 60) ** 2, 2) * np.repeat([300, -200], 60)
    spoilt = study + np.tensordot(np.column_stack([drift, 20 * table.rot_x]), pattern, 1)
    options = {"runs": 2, "detrend": 2, "confounds": table, "scaling": scaling, "unsteady": 0}
    result = ks.separate(spoilt, "st-local", r_max=4, **options)
    assert (spoilt - ks.fitted(result)).std() < 3  # the noise
    np.testing.assert_allclose(
        ks.fitted(result.isel(y=3, x=5)), ks.fitted(result)[:, 3, 5], rtol=1e-5
    )


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"confounds": np.ones((60, 2))}, "60 rows, but the study has 120"),
        ({"confounds": "table.tsv"}, "read_confounds"),
        ({"high_pass": 0.1, "low_pass": 0.05}, "must lie below"),
        ({"high_pass": 1}, "take up all 120"),
    ],
)
def test_impossible_preparation_says_why(study, options, cause):
    with pytest.raises(ks.InputError, match=cause):
        ks.separate(study, "st-local", **options)


def test_a_cohort_takes_each_studys_own_confounds(study, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    files = [f"sub-{n}_task-a_space-MNI_desc-preproc_bold.nii" for n in (1, 2)]
    for n, file in enumerate(files, 1):
        ks.save(study, file)
        name = f"sub-{n}_task-a_desc-confounds_timeseries.tsv"
        fmriprep_table(120, n).to_csv(name, sep="\t", na_rep="n/a", index=False)
    run = ["run", *files, "-o", "out", "--method", "st-local", "--r-max", "4", "--confounds"]
    with pytest.raises(SystemExit):
        main([*run, name])
    assert main([*run, "bids"]) == 0
    second = ks.load(f"out/{files[1][:-4]}.nc")
    np.testing.assert_allclose(second.confounds, fmriprep_table(120, 2))
    group = ks.separate_group(files, r_max=4, confounds="bids")
    csf = fmriprep_table(120, 2).csf
    assert max(abs(np.corrcoef(each[120:], csf)[0, 1]) for each in group.curves) < 1e-3
    with pytest.raises(ks.InputError, match="give those of these sessions"):
        ks.dual_regression(files, group)
    assert ks.dual_regression(files, group, "bids").maps.shape == (2, 4, 24, 24)


def test_a_column_of_odd_numbers_is_refused_and_not_dropped(tmp_path):
    (tmp_path / "c.csv").write_text("csf,trans_x,rot_x\n1,2,(0.1)\n2,3,(0.2)\n3,1,0.3\n")
    with pytest.raises(ks.InputError, match="column 3 is not a plain number"):
        ks.read_confounds(tmp_path / "c.csv")


def test_motion_parameters_need_no_header(tmp_path):
    np.savetxt(tmp_path / "rp_bold.txt", values := np.random.default_rng(0).normal(size=(9, 6)))
    np.testing.assert_allclose(
        ks.read_confounds([tmp_path / "rp_bold.txt"] * 2), [*values, *values]
    )


@pytest.mark.parametrize("colour", [(0, 0), (0.4, 0), (0.8, 0), (0.3, 0.8), (0.6, 1)])
@pytest.mark.parametrize("sources", [4, 12, 20])
def test_the_count_allows_for_coloured_noise(colour, sources):
    phantom = ks.phantoms.fmri(rng=sources, sources=sources, colour=colour, noise=0.6)
    for options in ({}, {"detrend": 3, "runs": 2}):
        assert abs(ks.separate(phantom, "st-local", **options).sizes["source"] - sources) <= 3


@pytest.mark.parametrize("colour", [(0, 0), (0.6, 0.7), (0.6, 1.5)])
@pytest.mark.parametrize("options", [{}, {"high_pass": 0.01, "low_pass": 0.1}])
def test_a_thousand_frames_of_noise_give_no_trusted_source(colour, options):
    noise = ks.phantoms.fmri(shape=(32, 32), frames=1000, sources=1, noise=1e4, colour=colour)
    result = ks.separate(noise, "st-local", **options)
    assert "trust no source" in " ".join(result.notes)
    assert not ks.stability(noise, result, repeats=1).any()


def test_uneven_noise_is_no_source():
    random = np.random.default_rng(0)
    noise = random.normal(size=(1000, 30, 30)) * np.exp(0.5 * random.normal(size=(30, 30)))
    assert ks.singular_values(noise, method="st-local").suggested_rank == 0


def test_a_study_without_noise_counts_its_rank():
    quiet = ks.phantoms.fmri(shape=(24, 24), sources=5, noise=0, head=False)
    assert ks.separate(quiet, "st-local").sizes["source"] == 5


@pytest.mark.parametrize("delay", [-5, 0, 3.5])
def test_the_delay_is_found_and_each_type_has_its_source(delay):
    time, onsets = np.arange(1.0, 400, 2), np.arange(20, 380, 45.0)
    kinds = np.array(["face", "house"] * 4)
    curves = [ks.task_regressor(time - delay, onsets[kinds == k], 15) for k in ("house", "face")]
    maps = np.random.default_rng(0).laplace(size=(2, 400)) ** 2
    study = xr.DataArray(np.transpose(curves) @ maps, {"time": time}, ("time", "region"))
    result = ks.separate(study, "st-local", r_max=2, temporal_weight=0)
    events = pd.DataFrame({"onset": onsets, "duration": 15, "trial_type": kinds})
    r = ks.task_correlation(result, ks.task_design(study, events.rename_axis("event").to_xarray()))
    for kind in ("face", "house"):
        best = r.sel(trial_type=kind).isel(source=r.sel(trial_type=kind).argmax("source"))
        assert (best.item(), best.delay.item()) == pytest.approx((1, delay), abs=0.02)
    plain = ks.task_correlation(result, curves[0], max_delay=0)
    np.testing.assert_allclose(plain, np.corrcoef(result.curves, curves[0])[-1, :2])


def test_a_task_may_end_early_if_that_is_said_and_may_stay_on(spoilt):
    result, time = spoilt[1], spoilt[1].time.values
    with pytest.raises(ks.InputError, match="one run's"):
        ks.task_correlation(result, early := ks.task_regressor(time, [20, 70], 22))
    assert ks.task_correlation(result, early, ends_early=True).max() > 0.3
    assert abs(ks.task_correlation(result, ks.task_regressor(time, 100, 1000))).max() > 0.5


def test_the_real_task_is_marked_with_all_defaults(data_dir):
    folder = data_dir / "fmri-task"
    bold, mask = ks.read(folder / "bold.nii.gz"), ks.read_mask(folder / "mask.nii.gz")
    events, best = ks.read_events(folder / "bold_events.tsv"), []
    for run in np.arange(1452).reshape(12, 121):
        own = bold[run].assign_coords(time=bold.time[:121])
        r = ks.task_correlation(ks.separate(own, "st-local", mask=mask), events)
        best.append(r[abs(r).argmax("source")])
    assert best[0] >= 0.9
    assert np.mean(np.abs(best)) >= 0.88
    assert -7 < best[0].delay < -3
    for options in ({}, {"runs": 12}):
        whole = ks.separate(bold, "st-local", mask=mask, r_max=20, **options)
        with pytest.raises(ks.InputError, match="one run's"):
            ks.task_correlation(whole, events)
    assert abs(ks.task_correlation(whole, ks.task_design(bold, [events] * 12)))[:, 0].max() > 0.8


@pytest.fixture(scope="module")
def spoilt():
    phantom = ks.phantoms.fmri(rng=3, sources=5, artefacts=True, colour=(0.3, 0.5))
    result = ks.separate(phantom, "st-local", r_max=8)
    return phantom, result, ks.score(result, phantom).match.to_series()


def test_artefacts_are_proposed_for_their_own_reasons(spoilt):
    phantom, result, label = spoilt
    reasons = ks.propose_noise(result).reason.to_series()
    assert reasons[reasons != ""].to_dict() == {
        label["motion"]: "lies at the edge",
        label["pulse"]: "too fast",
        label["drift"]: "a drift",
    }
    air = np.abs(np.random.default_rng(0).normal(0, 5, phantom.sequence.shape))
    unmasked = ks.separate(phantom.sequence + air, "st-local", r_max=8)
    assert (ks.propose_noise(unmasked).reason == "lies at the edge").sum() == 1
    table = fmriprep_table(200).assign(trans_x=phantom.curves.sel(source="motion").values)
    told = ks.propose_noise(result, table.assign(global_signal=phantom.task.values))
    assert "confound" in told.reason.sel(source=label["motion"]).item()
    assert not told.is_noise.sel(source=label["task"])


def test_cleaning_takes_out_the_marked_sources_alone(spoilt, tmp_path):
    phantom, result, _ = spoilt
    with pytest.raises(ks.InputError, match="mark_noise"):
        ks.cleaned(phantom, result)
    marked, inside = ks.mark_noise(result), result["mask"].values
    planted = phantom.sel(source=["motion", "pulse", "drift"])
    artefacts = xr.dot(planted.curves, planted.images, dim="source").values[:, inside]
    removed = (phantom.sequence - (cleaned := ks.cleaned(phantom, marked))).values[:, inside]
    assert (removed - artefacts).std() < 0.35 * artefacts.std()
    np.testing.assert_allclose(cleaned.mean("time"), phantom.sequence.mean("time"), rtol=1e-5)
    np.testing.assert_allclose(
        ks.cleaned(phantom, ks.mark_noise(result, [])), phantom.sequence, rtol=1e-6
    )


def test_fsl_reads_the_labels_by_volume(spoilt, tmp_path):
    marked = ks.mark_noise(ks.remove_sources(spoilt[1], [1]), [3, 8])
    ks.save(marked, tmp_path / "fit.ica")
    ks.save_labels(marked, tmp_path / "own.txt")
    for file in ("fit.ica/labels.txt", "own.txt"):
        folder, labels, noise = fixlabels.loadLabelFile(str(tmp_path / file), returnIndices=True)
        assert (noise, labels[0], len(labels)) == ([2, 7], ["Signal"], 7)
        assert (tmp_path / file).parent.samefile(folder)
    ks.save(marked, tmp_path / "maps.nii")
    saved = nib.load(tmp_path / "maps.nii")
    np.testing.assert_allclose(saved.get_fdata()[:, :, 0].T, marked.z_maps)
    assert json.loads(saved.header.extensions[0].content)["is_noise"][1] is True
