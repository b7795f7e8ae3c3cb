import os
import signal
import time
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import xarray as xr
from distributed import Client, LocalCluster

import kinesep as ks
from kinesep import parallel
from kinesep.cli import main

GRID = {"r_max": [2, 3], "phi0": [1e-10, 0.1]}


@pytest.fixture(scope="module")
def client():
    options = {"n_workers": 2, "threads_per_worker": 1, "dashboard_address": None}
    with (
        LocalCluster(host="127.0.0.1", **options) as cluster,
        Client(cluster, set_as_default=False) as client,
    ):
        yield client


def test_a_cluster_gives_the_same_quantities(client, tmp_path):
    files = [tmp_path / f"{seed}.nc" for seed in range(2)]
    for seed, file in enumerate(files):
        ks.save(ks.phantoms.dce_patient(seed, frames=40, quantitative=True).sequence, file)
    for name, executor in (("here", None), ("there", client)):
        ks.run_cohort(files, tmp_path / name, executor=executor, quantities="dce", t1=1.2)
    here, there = (pd.read_csv(tmp_path / name / "quantities.csv") for name in ("here", "there"))
    assert here.query("quantity == 'Ktrans'").value.max() > 0.3
    pd.testing.assert_frame_equal(here, there, rtol=1e-4)


@pytest.fixture
def studies(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for seed in range(3):
        Path(f"sub-{seed}").mkdir()
        np.save(f"sub-{seed}/scan.npy", ks.phantoms.three_discs(seed).sequence.values)
    return [f"sub-{seed}/scan.npy" for seed in range(3)]


def square_but_die_once(folder):
    def job(number):
        if number == 4 and not (folder / "died").exists():
            (folder / "died").touch()
            os.kill(os.getpid(), signal.SIGKILL)
        time.sleep(0.01)
        return number**2

    return job


def test_a_cluster_gives_the_serial_results(client, studies):
    discs = ks.phantoms.three_discs()
    xr.testing.assert_identical(ks.sweep(discs, GRID, executor=client), ks.sweep(discs, GRID))
    result = ks.separate(discs)
    xr.testing.assert_identical(
        ks.stability(discs, result, executor=client), ks.stability(discs, result)
    )
    assert main(["run", *studies, "-o", "out", "--scheduler", client.scheduler.address]) == 0
    xr.testing.assert_equal(ks.load("out/sub-0_scan.nc"), result)


def test_a_killed_dask_worker_loses_nothing(client, tmp_path):
    outcomes = dict(parallel.completed(square_but_die_once(tmp_path), range(8), client))
    assert outcomes == {n: n * n for n in range(8)} and (tmp_path / "died").exists()


def test_local_workers_survive_a_kill_and_keep_to_one_thread(tmp_path, monkeypatch):
    monkeypatch.setattr(parallel, "_WORTH_WORKERS", 0)
    outcomes = dict(parallel.completed(square_but_die_once(tmp_path), range(8)))
    assert outcomes == {n: n * n for n in range(8)} and (tmp_path / "died").exists()

    def threads(_):
        from threadpoolctl import threadpool_info

        from kinesep.numerics.threads import CORES

        return max(CORES, *(pool["num_threads"] for pool in threadpool_info()))

    assert dict(parallel.completed(threads, range(4)))[3] == 1


def test_a_cohort_goes_on_past_a_bad_study_and_resumes(studies, capsys, monkeypatch):
    Path("junk.npy").write_text("junk")
    command = ["run", studies[0], "junk.npy", *studies[1:], "-o", "out"]
    calls = []

    def interrupted(sequence, edits, **options):
        calls.append(1)
        if len(calls) == 2:
            raise KeyboardInterrupt
        return ks.separate(sequence, **options)

    monkeypatch.setattr("kinesep.batch.job.separate_and_edit", interrupted)
    with pytest.raises(SystemExit, match="130"):
        main(command)
    first = Path("out/sub-0_scan.nc").stat().st_mtime_ns
    assert main(command) == 1
    assert "junk.npy is damaged" in capsys.readouterr().err
    assert pd.read_csv("out/summary.csv").status.tolist() == ["kept", "failed", "done", "done"]
    assert Path("out/sub-0_scan.nc").stat().st_mtime_ns == first

    assert main(["run", *studies, "-o", "out", "--r-max", "2"]) == 1
    assert "other settings" in capsys.readouterr().err
    assert Path("out/sub-0_scan.nc").stat().st_mtime_ns == first
