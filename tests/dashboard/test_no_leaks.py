"""A patient's name, planted wherever one can be, reaches no export and no remote visitor."""

import gzip
import io
import json
import socket
import zipfile
from pathlib import Path

import numpy as np
import pytest
import scipy.io
import xarray as xr

import kinesep as ks
from dashboard.screen import Screen
from dashboard.servers import serving
from dicom_files import dynamic_nm, save
from kinesep.cli import main
from kinesep_dashboard import views
from kinesep_dashboard.export import save_report

NAME = "Quixmarker"
PHANTOM = ks.phantoms.renogram(size=32, counts=400).sequence
BLOOD = f"Patient,{NAME}\nWeight,71\n\nTime (min),Blood ({NAME})\n0.2,9\n5,4\n19,2\n"


@pytest.fixture
def folder(tmp_path, monkeypatch):
    (folder := tmp_path / f"{NAME}-folder").mkdir()
    monkeypatch.chdir(folder)
    dicom = dynamic_nm({f"Posterior {NAME}": np.round(10 * PHANTOM.values)}, [(120, 10_000, 0, 0)])
    dicom.update({"PatientName": NAME, "PatientID": NAME, "SeriesDescription": NAME})
    save(dicom, f"{NAME}.dcm")
    ks.save(PHANTOM, f"{NAME}.nii.gz")
    fields = json.loads(Path(f"{NAME}.json").read_text())
    Path(f"{NAME}.json").write_text(
        json.dumps(fields | dict.fromkeys(("Units", "View", "Id"), NAME))
    )
    np.save(f"{NAME}_left_kidney.npy", PHANTOM[12] > PHANTOM[12].quantile(0.95))
    Path(f"{NAME}.csv").write_text(BLOOD)
    return folder


def unpacked(name, content):
    yield name.encode() + content
    if content[:2] == b"\x1f\x8b":
        yield gzip.decompress(content)
    elif content[:2] == b"PK":
        archive = zipfile.ZipFile(io.BytesIO(content))
        for member in archive.namelist():
            yield from unpacked(member, archive.read(member))
    elif content[:6] == b"MATLAB":
        yield repr(scipy.io.loadmat(io.BytesIO(content))).encode()


def assert_clean(name, content):
    for part in unpacked(name, content):
        for encoding in ("utf-8", "utf-16-le", "utf-32-le"):
            assert NAME.encode(encoding) not in part, name


def test_exports_from_python_and_the_command(folder, capsys):
    labelled = PHANTOM.rename(NAME).assign_attrs(patient=NAME)
    labelled = labelled.assign_coords(
        patient=NAME, note=("time", [NAME] * 120), run=("time", [NAME] * 120),
        x=xr.Variable("x", np.arange(32), {"patient": NAME}),
    )  # fmt: skip
    labelled.time.attrs["patient"] = NAME
    for number, study in enumerate([labelled, ks.read(f"{NAME}.dcm"), ks.read(f"{NAME}.nii.gz")]):
        result, out = ks.separate(study), Path("out", str(number))
        for ending in ks.RESULT_FORMATS:
            ks.save(result, out / f"fit{ending}")
        for ending in (".nc", ".nii.gz"):
            ks.save(study, out / f"study{ending}")
        ks.save_workspace(ks.Workspace(study, result), out / "work.kinesep")
    save_report(result, "out/report.html")
    views.save(views.sources(result), f"{NAME}.html")
    Path(f"{NAME}.html").rename("out/view.html")
    guidance = ["--hints", f"{NAME}_left_kidney.npy", "--input-function", f"{NAME}.csv"]
    assert main(["run", f"{NAME}.dcm", "-o", "out/guided.nc", *guidance]) == 0
    assert "left kidney" in ks.source_names(ks.load("out/guided.nc"))
    for file in filter(Path.is_file, Path("out").rglob("*")):
        assert_clean(str(file), file.read_bytes())

    assert main(["run", f"{NAME}.dcm", "missing.dcm", "-o", "cohort"]) == 1
    assert_clean("", Path("cohort", f"{NAME}.nc").read_bytes())
    assert folder.name not in Path("cohort/summary.csv").read_text()


@pytest.mark.parametrize(
    "text", [f"Patient,{NAME}\n1,2\n3,4\n", f"time (s),blood\n1,2\n{NAME},3\n5,6\n7,8\n"]
)
def test_a_refused_table_is_not_quoted(tmp_path, text):
    (tmp_path / "blood.csv").write_text(text)
    with pytest.raises(ks.InputError) as refusal:
        ks.read_blood(tmp_path / "blood.csv")
    assert NAME not in str(refusal.value)


def remote_visit(browser, url):
    """A screen behind a proxy, and everything that it is sent."""
    screen = Screen(browser, "about:blank", extra_http_headers={"X-Forwarded-For": "192.0.2.7"})
    sent = []
    screen.page.on("websocket", lambda socket: socket.on("framereceived", lambda f: sent.append(f)))
    sent.append(screen.page.goto(url).body())
    return screen, sent


def assert_nothing_sent(screen, sent):
    assert len(sent) > 10
    for message in sent:
        assert_clean("a message", message if isinstance(message, bytes) else message.encode())
    screen.page.context.close()


def test_a_remote_visitor_and_every_download(browser, folder):
    # From the folder, the page must ask which of its files is the study.
    with serving("kinesep-dashboard", folder, "--no-browser", "--port", "0") as url:
        screen, sent = remote_visit(browser, url)
        screen.page.locator(".question").get_by_role("button", name="planar").click()
        screen.see_sources("32 × 32")
        screen.wait_for_end()
        downloads = [screen.download(), screen.download("Save workspace")]
        screen.go_to("Quantities")
        screen.wait_for_text("renal-table", "Split function")
        downloads.append(screen.download("Download CSV"))
        screen.go_to("Export")
        screen.wait_for_text("export-python", "ks.read")
        downloads += [screen.download("Download report"), screen.download("Download study")]
        for download in downloads:
            assert_clean(download.suggested_filename, download.path().read_bytes())
        assert_nothing_sent(screen, sent)


def test_panels_own_server_sends_no_working_folder(browser, folder):
    app = Path(__file__).parents[2] / "dashboard" / "app.py"
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    origin = f"--allow-websocket-origin=127.0.0.1:{port}"
    with serving("panel", "serve", app, "--address=127.0.0.1", f"--port={port}", origin) as url:
        screen, sent = remote_visit(browser, url)
        screen.wait_for_end()
        assert_nothing_sent(screen, sent)
