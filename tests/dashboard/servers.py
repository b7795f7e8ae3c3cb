"""Runs the servers that a browser visits."""

import json
import os
import re
import subprocess
import sysconfig
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

import nbformat

PATIENCE_SECONDS = 90
SETTINGS = {
    "@jupyterlab/apputils-extension:notification": {"fetchNews": "false", "checkForUpdates": False},
    "@jupyterlab/notebook-extension:tracker": {"windowingMode": "none"},
}


def eventually(check, pause=time.sleep):
    """Repeat `check` until it neither fails an assertion nor returns False."""
    deadline = time.monotonic() + PATIENCE_SECONDS
    while True:
        try:
            outcome = check()
            assert outcome is None or outcome
            return outcome
        except AssertionError:
            if time.monotonic() > deadline:
                raise
            pause(0.05)


@contextmanager
def serving(program, *arguments, **env):
    """Run an installed command, and give the first local address that it prints."""
    command = [Path(sysconfig.get_path("scripts"), program), *map(str, arguments)]
    with tempfile.TemporaryDirectory() as folder, Path(folder, "log").open("w") as log:
        server = subprocess.Popen(command, stdout=log, stderr=log, env=os.environ | env)

        def printed_address():
            text = Path(log.name).read_text()
            if server.poll() is not None:
                raise RuntimeError(text)
            return re.search(r"http://(127\.0\.0\.1|localhost):[1-9]\S+", text) or False

        try:
            yield eventually(printed_address)[0]
        finally:
            server.terminate()
            server.wait(PATIENCE_SECONDS)
            text = Path(log.name).read_text()
        assert "Traceback" not in text or program == "jupyter-lab", text


def jupyterlab(folder, *sources, **env):
    """A server that opens on a notebook with these cells."""
    notebook = nbformat.v4.new_notebook(cells=[*map(nbformat.v4.new_code_cell, sources)])
    notebook.metadata.kernelspec = {"name": "python3", "display_name": "Python 3"}
    nbformat.write(notebook, folder / "explore.ipynb")
    for key, values in SETTINGS.items():
        package, plugin = key.split(":")
        path = folder / "settings" / package / f"{plugin}.jupyterlab-settings"
        path.parent.mkdir(parents=True)
        path.write_text(json.dumps(values))
    return serving(
        "jupyter-lab",
        *("--no-browser", "--allow-root", "--ip=127.0.0.1", "--port=18888", "--port-retries=200"),
        f"--ServerApp.root_dir={folder}",
        "--LabApp.default_url=/doc/tree/explore.ipynb",
        "--LabApp.extension_manager=readonly",
        JUPYTER_CONFIG_DIR=str(folder / "config"),
        JUPYTER_RUNTIME_DIR=str(folder / "runtime"),
        JUPYTERLAB_SETTINGS_DIR=str(folder / "settings"),
        JUPYTERLAB_WORKSPACES_DIR=str(folder / "workspaces"),
        IPYTHONDIR=str(folder / "ipython"),
        **env,
    )
