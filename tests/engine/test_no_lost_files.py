"""Inputs are never written over, and a save that fails leaves nothing."""

import os
import shlex
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import nibabel as nib
import numpy as np
import pandas as pd
import pytest

import kinesep as ks
from kinesep.batch import job
from kinesep.cli import main

STUDY = ks.as_sequence(ks.phantoms.three_discs())


@pytest.fixture(autouse=True)
def studies(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in ("data/in.nii.gz", "data/a.nc", "data/b.nc", "one/in.nii", "more/a.nc"):
        ks.save(STUDY, name)
    Path("link").symlink_to("data")
    os.link("data/in.nii.gz", "twin.nii.gz")
    Path("timing.csv").write_text("duration (s)\n" + "10\n" * 50)
    nib.save(nib.Nifti1Image(np.ones((50, 50), "u1"), np.eye(4)), "mask.nii")


def contents():
    return {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}


def run(command):
    try:
        return main(["run", *command.split()])
    except SystemExit as stop:
        return stop.code


@pytest.mark.parametrize(
    "command",
    [
        "data/in.nii.gz -o data/in.nii.gz",
        "data/in.nii.gz -o link/../link/in.nii.gz",
        "data/in.nii.gz -o twin.nii.gz",
        "data/a.nc data/b.nc -o link",
        "data/a.nc data/b.nc -o one/../data",
        "one -o one/in.nii",
        "data/a.nc --timing timing.csv -o timing.csv",
        "data/a.nc --mask mask.nii -o mask.nii",
        "data/a.nc --hints liver=mask.nii -o mask.nii",
    ],
)
def test_the_command_writes_over_no_input(command, capsys):
    before = contents()
    assert run(f"{command} --overwrite") == 2
    assert "place of an input" in capsys.readouterr().err
    assert contents() == before


def test_python_writes_over_no_input():
    before, study = contents(), ks.read("data/in.nii.gz")
    result = ks.separate(study, mask=ks.read_mask("mask.nii"))
    for data, target in (
        (result, "link/in.nii.gz"),
        (ks.merge_sources(result, [1, 2]), "mask.nii"),
        (study, "data/in.nii"),  # by its sidecar
    ):
        with pytest.raises(ks.InputError, match="place of an input"):
            ks.save(data, target, overwrite=True)
    assert contents() == before


def test_an_unknown_ending_makes_no_folder(capsys):
    assert run("data/a.nc -o x.png") == 2
    assert "not .png" in capsys.readouterr().err and not Path("x.png").exists()
    assert run("data/a.nc -o phi-0.5") == run("data/a.nc -o x.old/") == 0


@pytest.mark.parametrize("changed", ["timing.csv", "pair.img"])
def test_a_cohort_keeps_no_result_of_changed_files(changed, capsys):
    nib.save(nib.AnalyzeImage(STUDY.values.T[:, :, None], np.eye(4)), "pair.hdr")
    command = "pair.hdr --timing timing.csv -o out"
    assert run(command) == run(command) == 0
    os.utime(changed, (1e9, 1e9))
    assert run(command) == 1
    assert "changed files" in capsys.readouterr().err


def test_the_summary_keeps_every_study_under_its_name_as_typed():
    assert run("data/a.nc more/a.nc data/b.nc -o out") == run("./more/a.nc -o out") == 0
    assert run("one/in.nii -o out") == run("data/in.nii.gz -o out") == 0
    summary = pd.read_csv("out/summary.csv")
    assert summary[["study", "status", "result"]].to_numpy().tolist() == [
        ["data/a.nc", "done", "data_a.nc"],
        ["./more/a.nc", "kept", "more_a.nc"],
        ["data/b.nc", "done", "b.nc"],
        ["one/in.nii", "done", "in.nc"],
        ["data/in.nii.gz", "done", "data_in.nc"],
    ]


def test_results_saved_in_a_studys_folder_do_not_block_it():
    assert run("one -o one") == run("one -o one") == 0
    assert pd.read_csv("one/summary.csv").status.tolist() == ["kept"]


def test_two_runs_into_one_folder_both_succeed(monkeypatch):
    together, fit = threading.Barrier(2), job.separate_and_edit

    def in_step(sequence, edits, **options):
        together.wait(60)
        return fit(sequence, edits, **options)

    monkeypatch.setattr(job, "separate_and_edit", in_step)
    with ThreadPoolExecutor(2) as pool:
        cohorts = [["data/a.nc", other] for other in ("data/b.nc", "one/in.nii")]
        tables = list(pool.map(lambda cohort: ks.run_cohort(cohort, "out"), cohorts))
    assert [set(table.status) for table in tables] == [{"done"}] * 2
    assert sorted(path.name for path in Path("out").iterdir()) == [
        "a.nc",
        "b.nc",
        "in.nc",
        "summary.csv",
    ]
    assert len(pd.read_csv("out/summary.csv")) == 3


SAVES = """
import os, resource, signal, sys
import kinesep as ks
study = ks.read("data/a.nc")
result = ks.separate(study)
saves = [lambda e=e: ks.save(result, "out/fit" + e, overwrite=True) for e in ks.RESULT_FORMATS]
saves.append(lambda: ks.save_workspace(ks.Workspace(study, result), "out/work.kinesep"))
"""
FULL_DISK = """
resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000))
for save in saves:
    try:
        save()
    except ks.InputError as error:
        print(error)
"""
KILLED = """
for save in saves:
    if not os.fork():
        os.fsync = lambda _: os.kill(os.getpid(), signal.SIGKILL)
        save()
    print(os.wait()[1] == signal.SIGKILL, flush=True)
"""


@pytest.mark.skipif(sys.platform != "linux", reason="needs Linux's unnamed files")
@pytest.mark.parametrize(
    ("mishap", "said"), [(FULL_DISK, "cannot write"), (KILLED, "True")], ids=["full", "killed"]
)
def test_a_save_that_cannot_finish_changes_nothing(mishap, said):
    ks.save(ks.separate(STUDY, r_max=2), "out/fit.nc")
    before = contents()
    output = subprocess.check_output([sys.executable, "-c", SAVES + mishap], text=True)
    assert output.count(said) == len(ks.RESULT_FORMATS) + 1
    assert contents() == before


def test_saving_works_without_unnamed_files(monkeypatch):
    monkeypatch.delattr(os, "O_TMPFILE", raising=False)
    result = ks.separate(STUDY)
    for name in ("fit.nc", "fit.ica") * 2:
        ks.save(result, f"out/{name}", overwrite=True)
    assert sorted(path.name for path in Path("out").iterdir()) == ["fit.ica", "fit.nc"]
    assert ks.load("out/fit.nc").identical(result)


def test_exported_code_refuses_another_fit_of_the_same_name(capsys):
    wanted, other = (ks.separate(STUDY, mask=np.tri(50, k=k)) for k in (20, 10))
    ks.save(other, "fit.nc")
    with pytest.raises(ks.InputError, match="not the one"):
        exec(ks.as_python(wanted, "data/a.nc"))
    command = " ".join(shlex.split(ks.as_command(wanted, "data/a.nc"))[2:])
    assert run(command) == 2 and "not the one" in capsys.readouterr().err
    ks.save(wanted, "fit.nc", overwrite=True)
    assert run(command) == 0
