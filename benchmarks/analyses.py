"""Each analysis from Python, small and large, beside the time of the fit that it follows."""

import tempfile
import warnings
from pathlib import Path

import numpy as np
from inputs import KIDNEY, RENOGRAM, VOLUME, phantom
from timing import SEED, Table, best_seconds

import kinesep as ks
from kinesep_dashboard.export import report


def of_a_tracer_fit(study, folder):
    sequence, result = study.sequence, ks.separate(study)
    shape, is_volume = sequence.shape[1:], sequence.ndim == 4
    corners = [30, 90, 60], [30, 40, 100]
    region = ks.polygon_mask(shape, *corners)
    box = [(30, 60), (50, 80), (50, 80)] if is_volume else KIDNEY
    grid = {"r_max": range(2, 7), "phi0": np.geomspace(1e-3, 0.3, 5)}
    work, file = ks.Workspace(sequence, result), folder / f"work{ks.WORKSPACE_SUFFIX}"
    yield "**`separate`, the baseline**", lambda: ks.separate(study)
    yield "`sweep`, 5 x 5 on a box", lambda: ks.sweep(study, grid, box=box)
    yield "`stability`", lambda: ks.stability(study, result)
    yield "`singular_values`", lambda: ks.singular_values(study)
    yield "`residuals`", lambda: ks.residuals(study, result)
    yield "`fitted`", lambda: ks.fitted(result)
    yield "`score`", lambda: ks.score(result, study)
    yield "`align`, 4 fits", lambda: ks.align([result] * 4)
    yield "`merge_sources`", lambda: ks.merge_sources(result, [1, 2])
    yield "`polygon_mask`", lambda: ks.polygon_mask(shape, *corners)
    yield "`roi_curve`", lambda: ks.roi_curve(sequence, region)
    yield "`source_curves`", lambda: ks.source_curves(result, region)
    yield "`save_workspace`", lambda: ks.save_workspace(work, file, overwrite=True)
    yield "`load_workspace`", lambda: ks.load_workspace(file)
    yield "`report`", lambda: report(result)
    for plot in (ks.patlak, ks.logan):
        blood = result.input_function
        yield f"`{plot.__name__}`, a map", lambda plot=plot, blood=blood: plot(sequence, blood)
    if not is_volume:
        yield (
            "`renal_curves`, `renal_table`",
            lambda: ks.renal_table(ks.renal_curves(study, result)),
        )


def of_a_signed_fit(study, regions):
    result = ks.separate(study, "st-local", r_max=study.sizes["source"])
    sessions = ks.phantoms.connectivity_sessions(SEED, regions=regions, sessions=regions // 2)
    yield "`spectra`", lambda: ks.spectra(result)
    yield "`task_correlation`", lambda: ks.task_correlation(result, study.task)
    yield "`dynamic_connectivity`", lambda: ks.dynamic_connectivity(sessions.curves)


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    table = Table("Analysis")
    with tempfile.TemporaryDirectory() as name:
        for column, tracer, signed, regions in (
            ("Small", RENOGRAM, "64 x 64 x 200", 10),
            ("Large", VOLUME, "60,000 x 300", 40),
        ):
            for row, job in (
                *of_a_tracer_fit(phantom(tracer), Path(name)),
                *of_a_signed_fit(phantom(signed), regions),
            ):
                table.put(row, column, best_seconds(job))
    print(table)
