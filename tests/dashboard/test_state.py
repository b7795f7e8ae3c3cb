"""The explorer's state and the command, with no browser."""

import shutil
import socket
import subprocess
import sys
from functools import partial
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
import xarray as xr

import kinesep as ks
from dashboard.screen import delivered, small_study
from dashboard.servers import eventually
from dicom_files import dynamic_nm, save
from kinesep_dashboard import Explorer
from kinesep_dashboard.controls import attachments
from kinesep_dashboard.controls.access import is_local
from kinesep_dashboard.controls.option import OptionControl
from kinesep_dashboard.controls.settings import Settings
from kinesep_dashboard.model import files, opening, study
from kinesep_dashboard.model.deliveries import PART_BYTES
from kinesep_dashboard.plots.mosaic import arrange
from kinesep_dashboard.tabs.sources import Board

STUDY = small_study()


def settle(state):
    eventually(lambda: state.advance() or not state.reader.busy)


def open_study(state, load):
    opening.open_study(state, load)
    settle(state)


@pytest.mark.parametrize("method", ks.METHODS)
def test_every_method_is_drawn_with_a_control_for_each_option(method):
    explorer = Explorer(STUDY, method, r_max=3, max_iter=20)
    result = explorer.wait()
    explorer.state.advance()
    settings, board = Settings(explorer.state), Board(explorer.state)
    explorer.state.painted = True
    settings._open = {"guidance", *(option.group for option in ks.METHODS[method].options)}
    settings.refresh(0)
    board.refresh(0)
    assert {option.name for option in ks.METHODS[method].options} <= {
        *settings._controls,
        "initial",
    }
    name = "courses" if ks.METHODS[method].signed else "curves"
    lines = board.parts[1].figure.select_one({"name": name}).data["y"]
    for line, curve in zip(lines, result.curves.values, strict=True):
        assert np.corrcoef(line, curve)[0, 1] == pytest.approx(1)


def test_the_fmri_example_brings_its_method_and_takes_it_away():
    state = Explorer(STUDY).state
    open_study(state, partial(study.from_example, "fMRI, block design"))
    assert state.method == "st-local" and state.task is not None
    open_study(state, partial(study.as_study, STUDY))
    assert (state.method, state.task) == (ks.DEFAULT_METHOD, None)


def test_a_blood_table_is_asked_about_and_pins_the_input():
    sequence = ks.as_sequence(xr.DataArray(STUDY, {"time": np.arange(30.0)}, ("time", "y", "x")))
    explorer = Explorer(sequence, "smooth-dc")
    rows = "".join(f"{t / 60},{1 + t},{np.exp(-t / 3)}\n" for t in range(30))
    table = files.uploaded({"blood.csv": f"time,whole,plasma\n{rows}".encode()})
    (option,) = (o for o in ks.METHODS["smooth-dc"].options if o.kind == "curve")
    attachments.attach(explorer.state, option, table)
    for argument, choice in (("time_units", "min"), ("column", "plasma")):
        settle(explorer.state)
        assert explorer.state.reader.question.argument == argument
        explorer.state.reader.answer(choice)
    settle(explorer.state)
    np.testing.assert_allclose(explorer.wait().input_samples, np.exp(-np.arange(30) / 3))


def test_a_zip_of_two_views_reports_progress_and_asks_which(tmp_path):
    counts = STUDY.astype(np.uint16)
    views = {"Anterior": counts, "Posterior": counts[:, :, ::-1]}
    (tmp_path / "scan").mkdir()
    path = save(dynamic_nm(views, [(len(STUDY), 2000, 0, 0)]), tmp_path / "scan" / "two.dcm")
    archive = Path(shutil.make_archive(tmp_path / "scan", "zip", tmp_path / "scan"))
    state = Explorer(STUDY).state
    opening.open_files(state, files.uploaded({archive.name: archive.read_bytes()}))
    settle(state)
    assert state.reader.percent > 0
    state.reader.answer("posterior")
    settle(state)
    xr.testing.assert_equal(state.study.sequence, ks.read(path, view="posterior"))


def test_a_first_study_without_timing_can_be_given_one(tmp_path):
    np.save(tmp_path / "study.npy", STUDY)
    state = Explorer(tmp_path / "study.npy").state
    opening.set_timing(state, "4")
    settle(state)
    assert state.study.span == (0, 4 * len(STUDY))


def test_downloads_come_whole_and_in_turn_and_a_failed_one_is_named():
    state, content = Explorer(STUDY).state, np.random.default_rng(0).bytes(2 * PART_BYTES + 5)
    state.deliveries.request("first.xyz", partial(ks.save, ks.separate(STUDY)))
    state.deliveries.request("long.bin", lambda path: path.write_bytes(content))
    eventually(lambda: state.advance() or "Could not save first.xyz" in state.reader.problem)
    assert delivered(state) == ("long.bin", content)


@pytest.mark.parametrize("shape", [(60,), (10, 12), (4, 5, 6)])
def test_any_labelled_array_is_fitted_and_drawn(shape):
    dims = ["time", *"abc"[: len(shape)]]
    sequence = xr.DataArray(small_study(shape), dims=dims).transpose(..., "time")
    explorer = Explorer(sequence, r_max=3)
    result = explorer.wait()
    xr.testing.assert_allclose(result, ks.separate(sequence, r_max=3))
    _, main = explorer.build()
    images = main.get_root().select_one({"name": "images"}).data["image"]
    expected = result.images[:, explorer.state.slice_index] if len(shape) == 3 else result.images
    np.testing.assert_allclose(np.squeeze(images), expected)


def test_bad_input_raises_at_once():
    with pytest.raises(ks.InputError, match="r_max"):
        Explorer(STUDY, r_max=0)


def test_there_is_no_result_for_bad_settings():
    explorer = Explorer(STUDY)
    explorer.wait()
    explorer.state.set_option("r_max", 0)
    assert explorer.result is None
    with pytest.raises(ks.InputError, match="r_max"):
        explorer.wait()


def test_settings_carry_over_to_another_study_but_the_preparation_does_not():
    state = Explorer(STUDY, r_max=2, mask=STUDY[5] > 3).state
    state.reset_options()
    assert list(state.options) == ["mask"]
    state.set_option("r_max", 3)
    state.set_option("time_range", [2, 9])
    open_study(state, partial(study.as_study, STUDY[::2]))
    assert (state.options, len(state.study.times)) == ({"r_max": 3}, 15)


def test_settings_that_the_next_method_does_not_allow_give_way():
    state = Explorer(STUDY, "st-local", r_max=20, binning=2, temporal_weight=1).state
    state.set_method("bss+")
    assert state.options == {"binning": 2}


@pytest.mark.parametrize("name", ["../../up.npy", "C:\\scans\\up.npy"])
def test_an_upload_keeps_only_the_last_part_of_its_name(name, small_file):
    assert study.from_files(files.uploaded({name: small_file.read_bytes()})).name == "up.npy"


@pytest.mark.parametrize(
    "option",
    [o for o in ks.METHODS[ks.DEFAULT_METHOD].options if o.slider],
    ids=lambda option: option.name,
)
def test_a_slider_spans_its_range_and_can_return_to_the_default(option):
    values = []
    control = OptionControl(option, values.append)
    control.show(None, None)
    slider = control.layout[0][0]
    slider.value = slider.end
    slider.value = slider.start
    low, high = option.slider
    assert values == pytest.approx(
        [high, min(low, low if option.default is None else option.default)], rel=1e-2, abs=0
    )


@pytest.mark.parametrize("count", [1, 5, 12, 100])
def test_tiles_keep_their_shape_and_stay_in_the_box(count):
    x, y, width, height = arrange(count, 1.5, 500, 400).values()
    np.testing.assert_allclose(width / height, 1.5)
    assert len(set(zip(x, y, strict=True))) == count
    assert min(x) >= 0 and max(x + width) <= 500 and min(y - height) >= 0 and max(y) <= 400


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
