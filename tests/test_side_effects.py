"""Using Kinesep leaves the user's process as it was."""

import os
import subprocess
import sys

import numpy as np
import pytest

import kinesep as ks
from dicom_files import dynamic_nm, save
from kinesep.options import resolve

# What the libraries do on their own import is theirs.
STATE = """
import gc, logging, os, signal, sys, warnings
import dask, h5netcdf, holoviews as hv, nibabel, numba, numpy as np, panel as pn, pydicom
import scipy.optimize, scipy.stats, sklearn.cluster, threadpoolctl, tifffile, xarray as xr
hv.extension("bokeh")

def state():
    loggers = map(logging.getLogger, ("", "pydicom", "tifffile", "nibabel", "asyncio"))
    return {
        "warnings": list(warnings.filters),
        "logging": [(g.level, g.propagate, g.filters[:], g.handlers[:]) for g in loggers],
        "pydicom": pydicom.config.settings.reading_validation_mode,
        "decoders": pydicom.pixels.get_decoder(pydicom.uid.JPEGLosslessSV1).available_plugins,
        "panel": pn.config.param.values(),
        "holoviews": (hv.Store.current_backend, repr(hv.Store._display_hooks)),
        "hidden modules": [name for name, module in sys.modules.items() if module is None],
        "threads": [pool["num_threads"] for pool in threadpoolctl.threadpool_info()],
        "numpy": (np.geterr(), np.get_printoptions(), np.random.get_state()[1].tolist()),
        "xarray": dict(xr.get_options()),
        "process": (os.getcwd(), dict(os.environ), gc.isenabled(), gc.get_threshold()),
        "signals": signal.getsignal(signal.SIGTERM),
    }

before = state()
import kinesep as ks
from kinesep.cli import main
from kinesep_dashboard import Explorer, export, views

tifffile.imwrite("study.tif", (study := ks.read("study.dcm")).values)
results = [ks.separate(ks.read("study.tif"), name, r_max=3) for name in ("cam-cm", "st-local")]
main(["run", "study.dcm", "-o", "out"])
explorer = Explorer(study)
pn.panel(explorer).get_root()
export.report(explorer.wait())
views.sources(results[0])._repr_mimebundle_()
explorer.close()
after = state()
print("changed:", [name for name in before if before[name] != after[name]])
"""
FORK = """
import multiprocessing, threading
import kinesep as ks

def fit():
    while True:
        ks.separate(ks.phantoms.three_discs())

threading.Thread(target=fit, daemon=True).start()
for _ in range(12):
    child = multiprocessing.get_context("fork").Process(target=ks.warm_up, daemon=True)
    child.start()
    child.join(60)
    assert child.exitcode == 0
"""


def test_global_state_is_the_same_afterwards(tmp_path):
    counts = np.round(10 * ks.phantoms.renogram(size=24, frames=30, counts=400).sequence.values)
    save(dynamic_nm({"Posterior": counts}, [(30, 10_000, 0, 0)]), tmp_path / "study.dcm")
    output = subprocess.check_output([sys.executable, "-c", STATE], cwd=tmp_path, text=True)
    assert output.splitlines()[-1] == "changed: []"


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
def test_a_child_forked_beside_a_running_fit_can_fit():
    # The imports come first: a fork in the middle of one is Python's own trouble.
    script = "import kinesep as ks; ks.phantoms.three_discs, ks.separate\n" + FORK
    subprocess.run([sys.executable, "-c", script + "import os; os._exit(0)"], check=True)


def test_options_cannot_be_changed():
    options = resolve(ks.METHODS["bss+"].options, {"time_range": [0, 5]}, "bss+")
    with pytest.raises(TypeError):
        options["r_max"] = 3
    assert options["time_range"] == (0, 5) and not hasattr(options, "pop")
