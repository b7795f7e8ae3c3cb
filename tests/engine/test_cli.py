import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import xarray as xr

import kinesep as ks
from kinesep.cli import main


@pytest.fixture(autouse=True)
def study(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    values = ks.phantoms.three_discs().sequence.values
    np.save("study.npy", values)
    return values


def test_the_installed_command_gives_the_fit_that_python_gives(study):
    mask = np.tri(50, k=20)
    np.save("mask.npy", mask)
    flags = "--r-max 3 --scaling correspondence --psi0 1e-4 --box 5:45,: --mask mask.npy"
    command = Path(sys.executable).with_name("kinesep")
    subprocess.run([command, "run", "study.npy", "-o", "fit.nc", *flags.split()], check=True)
    expected = ks.separate(
        study, r_max=3, scaling="correspondence", psi0=1e-4, box=[(5, 45), (0, 50)], mask=mask
    )
    xr.testing.assert_identical(ks.load("fit.nc"), expected)


def test_bad_studies_are_named_and_the_good_one_is_saved(study, capsys):
    Path("junk.dcm").write_text("junk")
    np.save("single.npy", study[:1])
    np.save("zeros.npy", 0 * study)
    assert main(["run", "junk.dcm", "single.npy", "zeros.npy", "study.npy", "-o", "out"]) == 1
    errors = capsys.readouterr().err
    for cause in ("junk.dcm", "only one frame", "all zeros"):
        assert cause in errors
    assert [file.name for file in Path("out").glob("*.nc")] == ["study.nc"]


def test_an_option_out_of_range_stops_before_any_work(capsys):
    with pytest.raises(SystemExit, match="2"):
        main(["run", "study.npy", "-o", "fit.nc", "--r-max", "99"])
    assert "r_max must be a whole number from 1 to 12, not 99" in capsys.readouterr().err


def test_edits_apply_in_order_and_bad_ones_are_named(study, capsys):
    command = ["run", "study.npy", "-o", "fit.nc"]
    assert main([*command, "--remove", "2", "--merge", "1,2"]) == 1
    assert "there is no source 2" in capsys.readouterr().err
    for flags, words in (("--merge 1", "like 2,3"), ("--stop 3 -o folder", "for one study")):
        with pytest.raises(SystemExit, match="2"):
            main([*command, *flags.split()])
        assert words in capsys.readouterr().err
    assert main([*command, "--merge", "3,2", "--name", "3:left: upper, 2"]) == 0
    assert ks.source_names(ks.load("fit.nc")) == ["source 1", "left: upper, 2"]


def test_a_result_is_replaced_only_on_request(capsys):
    Path("fit.nc").write_text("precious")
    assert main(["run", "study.npy", "-o", "fit.nc"]) == 1
    assert "already exists" in capsys.readouterr().err
    assert main(["run", "study.npy", "-o", "fit.nc", "--overwrite"]) == 0


def test_hints_and_a_blood_table_from_files(study, capsys):
    discs = ks.phantoms.three_discs()
    np.save("disc.npy", discs.images[2])
    rows = [f"{t + 0.5};{b:.6f};1" for t, b in enumerate(discs.input_function.values)]
    Path("blood.csv").write_text("\n".join(["Time (s);Plasma;Other", *rows]))
    flags = "--timing 1 --hints liver=disc.npy --input-function blood.csv"
    command = ["run", "study.npy", "-o", "fit.nc", *flags.split()]
    with pytest.raises(SystemExit, match="2"):
        main(command)
    assert "Set --column to one of: 'Plasma', 'Other'" in capsys.readouterr().err
    assert main([*command, "--column", "plasma"]) == 0
    result = ks.load("fit.nc")
    assert "liver" in ks.source_names(result)
    np.testing.assert_allclose(result.input_function, discs.input_function, atol=1e-5)


@pytest.mark.parametrize("method", ks.METHODS)
def test_every_method_runs(method):
    assert main(["run", "study.npy", "-o", "fit.nc", "--method", method, "--r-max", "3"]) == 0
    assert ks.load("fit.nc").method == method
