"""Options, studies and the command, with no browser."""

import shutil
import socket
import subprocess
import sys
import warnings
from functools import partial
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
import xarray as xr

import kinesep as ks
from dashboard.desk import Desk, assert_same, timed
from dashboard.screen import npy, small_study
from dicom_files import dynamic_nm, save
from kinesep_dashboard import Explorer
from kinesep_dashboard.browser.access import is_local
from kinesep_dashboard.screen.layout import TABS
from kinesep_dashboard.session.downloads import PART_BYTES
from kinesep_dashboard.work import files, study, typed

STUDY = small_study()


@pytest.mark.parametrize("method", ks.METHODS)
def test_every_method_has_every_tab_and_a_control_for_each_option(method, caplog):
    desk, options = Desk(STUDY, method, r_max=3, max_iter=20), ks.METHODS[method].options
    result = desk.fit()
    desk.session.see(unfolded=frozenset({"guidance", *(option.group for option in options)}))
    assert {option.name for option in options} <= {"initial", *(e.key for e in desk.elements())}
    lines = desk.drawn("courses" if ks.METHODS[method].signed else "curves")
    for line, curve in zip(np.atleast_2d(lines), result.curves.values, strict=True):
        assert np.corrcoef(line, curve)[0, 1] == pytest.approx(1)
    for tab in TABS:
        desk.click(tab, "tabs")
        desk.until(lambda: "…" not in desk.text("message"))
    assert not caplog.text


@pytest.mark.parametrize("shape", [(60,), (10, 12), (4, 5, 6)])
def test_any_labelled_array_is_fitted_and_drawn(shape, caplog):
    dims = ["time", *"abc"[: len(shape)]]
    sequence = xr.DataArray(small_study(shape), dims=dims).transpose(..., "time")
    desk = Desk(sequence, r_max=3)
    xr.testing.assert_allclose(result := desk.fit(), ks.separate(sequence, r_max=3))
    expected = result.images[:, desk.session.look.slice_index] if len(shape) == 3 else result.images
    np.testing.assert_allclose(desk.drawn("images"), expected)
    for tab in TABS:
        desk.click(tab, "tabs")
        desk.elements()
    assert not caplog.text


@pytest.mark.parametrize(
    "option", [o for o in ks.METHODS[ks.DEFAULT_METHOD].options if o.slider], ids=lambda o: o.name
)
def test_a_slider_spans_its_range_and_can_return_to_the_default(option):
    desk, values = Desk(STUDY), []
    desk.session.see(unfolded=frozenset({option.group}))
    for end in ("max", "min"):
        desk.give(option.label, desk.control(option.label).look[end])
        values.append(desk.work.recipe.options.get(option.name, option.default))
    low, high = option.slider
    lowest = min(low, low if option.default is None else option.default)
    assert values == pytest.approx([high, lowest], rel=1e-2, abs=0)


@pytest.mark.parametrize(
    ("text", "value"), [("7,5", 7.5), (" 1e3 ", 1000), ("0,001", 0.001), ("−2", -2), ("", None)]
)
def test_numbers_as_typed(text, value):
    assert typed.number(text, "A") == value


@pytest.mark.parametrize(
    ("label", "text", "words"),
    [
        ("Half-life", "6,586", "could be 6586 or 6.586"),
        ("Half-life", "nan", "takes a number"),
        ("Seed", "-1", "“Seed” must be"),
    ],
)
def test_a_refused_number_is_named_by_its_label_and_changes_nothing(label, text, words):
    desk = Desk(STUDY)
    desk.session.see(unfolded=frozenset({"solver", "prepare"}))
    fit = desk.fit()
    desk.give(label, text)
    assert words in desk.text("problem") and desk.explorer.result is fit


def test_bad_input_raises_at_once():
    with pytest.raises(ks.InputError, match="r_max"):
        Explorer(STUDY, r_max=0)


def test_there_is_no_result_for_settings_that_give_no_fit():
    desk = Desk(STUDY, r_max=2)
    desk.session.see(unfolded=frozenset({"solver"}))
    desk.fit()
    desk.give("Fewest sources", "5")
    assert desk.explorer.result is None
    with pytest.raises(ks.InputError, match="r_min"):
        desk.fit()
    assert "“Fewest sources”" in desk.text("problem") and desk.elements("stale")[1:]


def test_settings_carry_over_to_another_study_but_the_preparation_does_not():
    desk = Desk(STUDY, r_max=2, mask=STUDY[5] > 3)
    desk.click("Reset to defaults")
    assert list(desk.work.recipe.options) == ["mask"]
    desk.give("Most sources", 3)
    desk.upload("pick-study", {"half.npy": npy(STUDY[::2])})
    assert (desk.work.recipe.options, len(desk.work.study.times)) == ({"r_max": 3}, 15)


def test_settings_that_the_next_method_does_not_allow_give_way():
    desk = Desk(STUDY, "st-local", r_max=20, binning=2, temporal_weight=1)
    desk.give("Method", ks.METHODS["bss+"].title)
    assert desk.work.recipe.options == {"binning": 2}


def test_a_tracer_study_runs_under_a_tracer_method_after_fmri_and_after_a_pause():
    desk = Desk(STUDY)
    desk.give("Study", "fMRI, block design")
    assert desk.work.recipe.method == "st-local" and desk.work.task is not None
    fmri = npy(ks.phantoms.fmri(shape=(16, 16), frames=80).sequence.values)
    desk.upload("pick-study", {"bold.npy": fmri})
    assert desk.work.recipe.method == "st-local"
    desk.session.playback.seek(1)
    desk.upload("pick-study", {"tracer.npy": npy(STUDY)})
    desk.wait_for("Converged", "status")
    assert (desk.work.recipe.method, desk.work.task) == (ks.DEFAULT_METHOD, None)


def test_a_blood_table_is_asked_about_and_pins_the_input():
    desk = Desk(timed(STUDY, 1))
    rows = "".join(f"{t / 60},{1 + t},{np.exp(-t / 3)}\n" for t in range(30))
    desk.click("Hints and blood")
    desk.upload("pick-input_function", {"blood.csv": f"time,whole,plasma\n{rows}".encode()})
    desk.click("min", "question")
    desk.click("plasma", "question")
    np.testing.assert_allclose(desk.fit().input_samples, np.exp(-np.arange(30) / 3))


def test_a_zip_of_two_views_asks_which_and_the_cine_marks_the_sides(tmp_path):
    counts = STUDY.astype(np.uint16)
    views = {"Anterior": counts, "Posterior": counts[:, :, ::-1]}
    (tmp_path / "scan").mkdir()
    path = save(dynamic_nm(views, [(len(STUDY), 2000, 0, 0)]), tmp_path / "scan" / "two.dcm")
    archive = Path(shutil.make_archive(tmp_path / "scan", "zip", tmp_path / "scan"))
    desk = Desk(STUDY, tab="Study")
    assert desk.plot("cine").look["sides"] == ("?", "?")
    desk.upload("pick-study", {archive.name: archive.read_bytes()})
    assert desk.session.reader.percent > 0
    desk.click("anterior", "question")
    xr.testing.assert_equal(desk.work.study.sequence, ks.read(path, view="anterior"))
    assert desk.plot("cine").look["sides"] == ("R", "L")


def test_a_timing_or_a_mask_of_the_wrong_shape_leaves_the_rest(tmp_path):
    np.save(tmp_path / "study.npy", STUDY)
    kept = {"mask": STUDY.mean(axis=0) > 5, "binning": 2}
    desk = Desk(tmp_path / "study.npy", time_range=(0, 25), **kept)
    desk.fit()
    desk.name(0, "heart")
    fit = desk.fit()
    desk.click("Preparation")
    desk.upload("pick-mask", {"mask.npy": npy(np.ones((3, 3)))})
    assert "shape" in desk.text("problem") and desk.explorer.result is fit
    desk.give("Timing", "3x2")
    assert "3 frames" in desk.text("problem") and desk.explorer.result is fit
    desk.give("Timing", "4")
    study = ks.read(tmp_path / "study.npy", timing="4")
    assert_same(desk.fit(), ks.separate(study[:26], **kept))
    assert "heart" in ks.source_names(desk.fit())


def test_only_a_refused_timing_asks_for_another():
    desk = Desk(STUDY)
    desk.upload("pick-study", {"timing.npy": b"not an array"})
    assert "timing.npy" in desk.text("problem") and "Timing" not in desk.text("sidebar")


def test_a_slow_fit_is_announced_on_the_page_and_not_as_a_warning():
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        desk = Desk(small_study(frames=900), "s-bss-vecdc")
    assert "will take roughly" in desk.text("cost")
    desk.explorer.close()


def test_downloads_come_whole_and_in_turn_and_a_failed_one_is_named(tmp_path):
    desk, content = Desk(STUDY), np.random.default_rng(0).bytes(2 * PART_BYTES + 5)
    desk.session.downloads.request("first.xyz", partial(ks.save, desk.fit()))
    desk.session.downloads.request("long.bin", lambda path: path.write_bytes(content))
    with pytest.raises(ks.InputError, match=r"Could not save first\.xyz"):
        desk.delivered(tmp_path)
    assert desk.delivered(tmp_path).read_bytes() == content


def test_a_volume_is_cut_three_ways_through_the_chosen_voxel_in_true_proportions():
    volume = ks.as_sequence(small_study((5, 10, 12))).assign_attrs(affine=np.diag([1, 1, 5, 1]))
    desk = Desk(volume, r_max=1, tab="Composite")
    (image,) = desk.fit().images.values
    desk.act(desk.plot("composite"), "tap", [4, 7])
    desk.act(desk.plot("composite2"), "tap", [4, 1])
    cuts = {"": (image[1], 1), "2": (image[:, :, 7].T, 5), "1": (image[:, 4], 1 / 5)}
    for axis, (expected, aspect) in cuts.items():
        np.testing.assert_allclose(desk.drawn(f"composite{axis}") & 0xFF, 0x56 * expected, atol=1)
        assert desk.plot(f"composite{axis}").look["aspect"] == aspect


@pytest.mark.parametrize("name", ["../../up.npy", "C:\\scans\\up.npy"])
def test_an_upload_keeps_only_the_last_part_of_its_name(name, small_file):
    assert study.from_files(files.uploaded({name: small_file.read_bytes()})).name == "up.npy"


@pytest.mark.parametrize(
    ("remote_ip", "headers", "local"),
    [
        ("127.0.0.1", {}, True),
        ("::1", {}, True),
        ("192.0.2.7", {}, False),
        ("127.0.0.1", {"X-Real-Ip": "127.0.0.1"}, False),
        (None, {}, False),
    ],
)
def test_only_direct_local_requests_count_as_local(remote_ip, headers, local):
    assert is_local(SimpleNamespace(remote_ip=remote_ip, headers=headers)) is local


def run_command(*arguments):
    code = "import sys; from kinesep_dashboard.serve import main; sys.exit(main())"
    command = [sys.executable, "-c", code, "--no-browser", *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, timeout=120)


def test_the_command_names_a_bad_study(tmp_path):
    np.save(tmp_path / "empty.npy", 0 * STUDY)
    outcome = run_command(tmp_path / "empty.npy", "--port", 0)
    assert outcome.returncode == 1
    assert "zero" in outcome.stderr and "Traceback" not in outcome.stderr


def test_the_command_names_a_busy_port():
    with socket.create_server(("127.0.0.1", 0)) as taken:
        outcome = run_command("--port", taken.getsockname()[1])
    assert outcome.returncode == 1
    assert "Cannot listen" in outcome.stderr
