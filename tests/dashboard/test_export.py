"""The report and the exported code; and the four tabs of a finished fit in a browser."""

import html
import re
import shlex
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import xarray as xr

import kinesep as ks
from dashboard.screen import FIND, delivered, small_study
from dashboard.servers import eventually, serving
from kinesep.cli import main
from kinesep_dashboard import Explorer
from kinesep_dashboard.export import save_report
from kinesep_dashboard.model import files, opening, steering
from kinesep_dashboard.tabs.bar import Tabs
from kinesep_dashboard.tabs.export import Export

STUDY = small_study()
MARKUP = '</script><img src="x.png"> $$a$$ {left}'


def exported(explorer):
    explorer.wait()
    explorer.state.advance()
    tab = Export(explorer.state)
    tab.refresh(0)
    return tab


def assert_reproduces(tab):
    python, command = (
        html.unescape(re.sub("<.*?>", "", pane.object)) for pane in (tab.python, tab.command)
    )
    exec(python, names := {})
    assert main(shlex.split(command)[1:]) == 0
    for again in (names["result"], ks.load("again.nc")):
        xr.testing.assert_allclose(again.curves, tab.result.curves)
        assert ks.source_names(again) == ks.source_names(tab.result)
        xr.testing.assert_allclose(again.images, tab.result.images)


@pytest.mark.parametrize("masked", [False, True])
def test_the_code_repeats_the_fit_from_the_downloads(masked, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    options = {"mask": STUDY.mean(axis=0) > 5} if masked else {"box": [(2, 18), (0, 20)]}
    tab = exported(Explorer(STUDY, r_max=3, phi0=0.01, **options))
    assert (tab.study_row.visible, tab.fit_row.visible) == (True, masked)
    for download in (tab.study, tab.fit)[: 1 + masked]:
        download.press()
        name, content = delivered(tab.state)
        Path(name).write_bytes(content)
    assert_reproduces(tab)


def test_the_code_reads_an_opened_path_with_the_answers_given(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    np.savez("it's two.npz", first=STUDY[:20], second=STUDY)
    explorer = Explorer(STUDY[:10])
    state = explorer.state
    Tabs(state)
    opening.open_files(state, files.at_path("it's two.npz"))
    eventually(lambda: state.advance() or state.reader.question is not None)
    state.reader.answer("second")
    eventually(lambda: state.advance() or not state.reader.busy)
    opening.set_timing(state, "10x2, 20x5")
    eventually(lambda: state.advance() or state.study.time_units == "s")
    tab = exported(explorer)
    assert not tab.study_row.visible
    assert_reproduces(tab)


@pytest.mark.parametrize("paused", [False, True])
def test_the_code_repeats_names_merges_and_removals(paused, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    np.save("study.npy", STUDY)
    explorer = Explorer("study.npy", r_max=4, r_min=4)
    explorer.wait()
    if paused:
        explorer.state.playback.seek(5)
    steering.rename(explorer.state, 2, MARKUP)
    for edit, labels in ((steering.merge, [2, 1]), (steering.remove, [4])):
        edit(explorer.state, labels)
        explorer.wait()
    tab = exported(explorer)
    assert tab.result.source.values.tolist() == [2, 3]
    assert (tab.result.n_iter == 5) == paused
    assert_reproduces(tab)
    assert ks.as_python(ks.load("again.nc"), "a") == ks.as_python(tab.result, "a")


def test_a_report_says_that_the_fit_converged_before_an_edit_and_replaces_nothing(tmp_path):
    merged = ks.merge_sources(ks.separate(STUDY), [1, 2])
    save_report(merged, path := tmp_path / "report.html")
    assert f"sources, converged after {merged.n_iter} iterations, then edited" in path.read_text()
    with pytest.raises(ks.InputError, match="already exists"):
        save_report(merged, path)
    unsettled = ks.separate(STUDY, max_iter=3, tol=0)
    save_report(ks.merge_sources(unsettled, [1, 2]), path, overwrite=True)
    assert "not converged after 3 iterations, then edited" in path.read_text()


def test_the_report_draws_offline_and_keeps_names_as_text(visit, tmp_path):
    result = ks.name_sources(ks.separate(STUDY), {1: MARKUP})
    result.attrs["notes"] = [MARKUP]
    columns = ["source", "quantity", "value", "units", "note"]
    table = pd.DataFrame([(MARKUP, MARKUP, np.nan, "", MARKUP)], columns=columns)
    save_report(result, path := tmp_path / "report.html", table, title=MARKUP, basis=MARKUP)
    page, requests = visit("about:blank").page, []
    page.on("request", lambda request: requests.append(request.url))
    page.goto(path.as_uri())
    page.wait_for_function("window.Bokeh?.documents[0]?.is_idle")
    text = page.inner_text("body")
    assert text.count(MARKUP) == 7
    assert ks.RESEARCH_USE in text
    assert page.locator("img").count() == 0
    assert [url for url in requests if not url.startswith("data:")] == [path.as_uri()]
    curves = page.evaluate(
        """[...Bokeh.documents[0].all_models].filter(model => model.data?.signal)
            .map(model => Array.from(model.data.signal))"""
    )
    np.testing.assert_allclose(sorted(curves), sorted(result.curves.values.tolist()))


def test_sweep_trust_quantities_and_export_in_a_browser(visit, tmp_path):
    study = ks.phantoms.renogram(size=64).sequence
    ks.save(study, tmp_path / "renogram.nc")
    with serving(
        "kinesep-dashboard", tmp_path / "renogram.nc", "--no-browser", "--port", "0"
    ) as url:
        screen = visit(url)
        screen.wait_for_end()
        screen.go_to("Sweep")
        screen.enter(screen.page.locator(".sweep-across-values input"), "2, 5")
        screen.enter(screen.page.locator(".sweep-upwards-values input"), "0.01")
        screen.click("Run sweep")
        screen.wait_for_text("sweep-status", "Done: 2 of 2")
        screen.page.mouse.click(*at_rest(screen, "sweep", 1, 0))
        screen.page.locator(".board").wait_for()
        result = ks.separate(study, r_max=5, phi0=0.01)

        screen.go_to("Trust")
        screen.assert_plots("trust_curve", "y", ks.residuals(study, result).curve)

        screen.go_to("Quantities")
        screen.wait_for_text("renal-table", "Split function")
        screen.drag([at_rest(screen, "renogram", time, 0) for time in (0, 100, 30)])
        time_zero = round(screen.page.evaluate(f"({FIND})('time_zero').location"))
        assert 20 < time_zero < 40
        screen.wait_for_text("renal-basis", f"Time zero is at {time_zero} s")
        screen.click("Confirm sides and roles")
        screen.wait_for_text("renal-basis", "are confirmed")
        expected = ks.renal_table(ks.renal_curves(study, result), time_zero=time_zero)
        saved = pd.read_csv(screen.download("Download CSV").path())
        np.testing.assert_allclose(saved.value, expected.value, rtol=1e-5)

        screen.go_to("Export")
        screen.wait_for_text("export-python", "r_max=5.*phi0=0.01")
        report = screen.download("Download report").path().read_text("utf-8")
        assert f"<td>{expected.value[0]:.1f}\xa0% ±" in report
        assert "Patlak plot" in report
        assert f"Time zero is at {time_zero} s" in report


def at_rest(screen, plot, x, y):
    """A point's place on the page, once the layout has stopped moving it."""
    screen.page.wait_for_function(
        f"name => ({FIND})(name) && Bokeh.index.find_one(({FIND})(name))?.has_finished()",
        arg=f"{plot}_plot",
    )
    places = []
    screen.eventually(
        lambda: places.append(screen.at(plot, x, y)) or places[-4:] == places[-1:] * 4
    )
    return places[-1]
