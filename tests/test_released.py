"""Files that a release wrote open whole. Those in `released/` are from 0.1.0, commit ecd7179."""

import json
from pathlib import Path

import numpy as np
import pytest
import xarray as xr

import kinesep as ks
from kinesep_dashboard import Explorer
from kinesep_dashboard.export import report

FOLDER = Path(__file__).with_name("released")


def assert_whole(result, file, group=None):
    stored = xr.load_dataset(file, group=group, decode_timedelta=False)
    for name, variable in stored.variables.items():
        xr.testing.assert_equal(result.variables[name], variable)
        assert variable.attrs.items() <= result[name].attrs.items()
    assert result.options == json.loads(stored.options)
    assert stored.attrs.keys() - {"kinesep_format"} == result.attrs.keys()


@pytest.mark.parametrize("name", ["hinted.nc", "signed-merged.nc"])
def test_results(name, tmp_path):
    result = ks.load(FOLDER / name)
    assert_whole(result, FOLDER / name)
    for ending in ks.RESULT_FORMATS:
        ks.save(result, tmp_path / f"again{ending}")
    assert ks.load(tmp_path / "again.nc").identical(result)
    assert "sources, converged" in report(result) and "ks.separate" in ks.as_python(result, "a")


def test_what_the_release_left_out_is_filled_in():
    assert ks.load(FOLDER / "hinted.nc").curves.decay_corrected == 0
    merged = ks.load(FOLDER / "signed-merged.nc")
    np.testing.assert_allclose(merged.z_maps.values[:, merged.mask].std(axis=1), 1, rtol=1e-5)


def test_a_workspace_and_the_settings_of_a_result():
    file = FOLDER / "work.kinesep"
    work, explorer = ks.load_workspace(file), Explorer(file)
    assert_whole(work.runs["two"], file, "run_0")
    assert_whole(explorer.wait(), file, "result")
    assert list(explorer.session.work.regions) == ["Region 1"]
    assert "two" in [fit.name for fit in explorer.session.work.fits]
    explorer.close()
    again = ks.separate(work.sequence, **ks.settings_of(ks.load(FOLDER / "hinted.nc")))
    assert "kidney" in ks.source_names(again) and ks.residuals(work.sequence, again).misfit > 0
