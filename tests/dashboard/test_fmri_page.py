"""fMRI on the page: events, confounds, marks, and what the downloads hold."""

import json

import nibabel as nib
import numpy as np
import pandas as pd
import pytest

import kinesep as ks
from dashboard.desk import Desk

PHANTOM = ks.phantoms.fmri(shape=(32, 32), frames=160, sources=3, artefacts=True, noise=0.5)


def events(until, early=0):
    rows = [
        f"{t + early}\t22\t{'<b>' if t % 100 == 20 else 'house'}\n" for t in range(20, until, 50)
    ]
    return f"onset\tduration\ttrial_type\n{''.join(rows)}".encode()


@pytest.fixture
def desk():
    desk = Desk(PHANTOM.sequence, "st-local", r_max=6)
    desk.fit()
    return desk


def test_marks_reach_every_download_and_outlast_a_workspace(desk, tmp_path):
    desk.upload("pick-task", {"events.tsv": events(320, early=5)})
    desk.wait_for("s early")
    desk.wait_for("proposed: too fast", "sources")
    result = desk.fit()
    noise = ks.propose_noise(result).is_noise.values.copy()
    for row in (noise.argmax(), noise.argmin()):
        desk.give("Noise", "Noise", "sources", row)
    noise[[noise.argmax(), noise.argmin()]] = False, True
    desk.give("Threshold", 3.2)
    saved = desk.download("Save workspace", tmp_path)
    desk = Desk()
    desk.upload("pick-study", {"work.kinesep": saved.read_bytes()})
    desk.session.see(drawer=True)
    labels = (np.flatnonzero(noise) + 1).tolist()
    assert desk.download("Labels", tmp_path).read_text().splitlines()[-1] == str(labels)
    cleaned = nib.load(desk.download("Cleaned series", tmp_path))
    expected = ks.cleaned(PHANTOM, ks.mark_noise(result, labels))
    np.testing.assert_allclose(cleaned.get_fdata()[:, :, 0].T, expected, rtol=1e-6)
    assert cleaned.header["pixdim"][4] == 2

    desk.session.see(format=".nii.gz")
    maps = nib.load(desk.download("Download result", tmp_path))
    np.testing.assert_allclose(maps.get_fdata()[:, :, 0].T, result.z_maps)
    about = json.loads(maps.header.extensions[0].content)
    assert (about["threshold"], maps.header["cal_min"]) == pytest.approx((3.2, 3.2))
    assert about["task_delay"][np.argmax(about["task_correlation"])] == pytest.approx(-5, abs=0.6)

    desk.session.see(tab="Quantities")
    desk.wait_for("“house” r")
    table = pd.read_csv(desk.download("Download CSV", tmp_path))
    np.testing.assert_allclose(table["task r"], about["task_correlation"], atol=1e-6)
    assert table.noise.notna().tolist() == noise.tolist()
    desk.session.see(tab="Export")
    report = desk.download("Download report", tmp_path).read_text("utf-8")
    assert "3.2" in report.split("|z|")[1][:20]
    assert f"r = {max(about['task_correlation']):.2f}" in report
    assert "“&lt;b&gt;” r" in report


def test_one_runs_events_mark_nothing_until_each_run_has_its_own():
    desk = Desk(ks.join_runs([PHANTOM.sequence] * 3), "st-local", r_max=6)
    desk.fit()
    desk.upload("pick-task", {"events.tsv": events(320)})
    desk.wait_for("No task is marked", "board")
    assert not desk.drawn("task").size
    desk.upload("pick-task", {f"run-{n}_events.tsv": events(320) for n in (1, 2, 3)})
    desk.wait_for("r = 0.9", "board")


def test_confounds_are_uploaded_by_run_and_kept(desk, tmp_path):
    motion = pd.DataFrame({"trans_x": PHANTOM.curves.sel(source="motion").values, "csf": 1})
    halves = {
        f"run-{n}.tsv": motion[at : at + 80].to_csv(sep="\t", index=False).encode()
        for n, at in ((10, 80), (9, 0))
    }
    desk.click("Preparation")
    desk.upload("pick-confounds", halves)
    desk.wait_for("2 columns")
    expected = ks.separate(PHANTOM, "st-local", r_max=6, confounds=motion)
    np.testing.assert_allclose(desk.fit().curves, expected.curves, atol=1e-2)
    desk.give("Confounds to remove", "none")
    desk.wait_for("follows a confound", "sources")
    desk.session.playback.seek(1)
    desk.give("Confounds to remove", "basic")
    saved = desk.download("Save workspace", tmp_path)
    desk.upload("pick-study", {"work.kinesep": saved.read_bytes()})
    np.testing.assert_allclose(desk.fit().curves, expected.curves, atol=1e-2)


def test_a_mark_outlasts_the_removal_of_another_source(desk, tmp_path):
    desk.wait_for("proposed", "sources")
    signal = np.flatnonzero(~ks.propose_noise(desk.fit()).is_noise.values)
    desk.give("Noise", "Noise", "sources", signal[0])
    desk.give("Tick", True, "sources", signal[1])
    desk.click("Remove")
    rows = desk.download("Labels", tmp_path).read_text().splitlines()
    assert (len(rows), rows[1 + signal[0]].endswith("True")) == (7, True)


def test_the_first_releases_task_still_opens(tmp_path):
    result, state = (
        ks.separate(PHANTOM, "st-local", r_max=6),
        {"task": PHANTOM.task.values.tolist()},
    )
    ks.save_workspace(ks.Workspace(PHANTOM.sequence, result, state=state), tmp_path / "a.kinesep")
    desk = Desk()
    desk.upload("pick-study", {"a.kinesep": (tmp_path / "a.kinesep").read_bytes()})
    desk.wait_for("r = 0.9", "board")
