"""The report and the exported code; and the four tabs of a finished fit in a browser."""

import re
import shlex

import numpy as np
import pandas as pd
import pytest

import kinesep as ks
from dashboard.desk import Desk, assert_same
from dashboard.screen import small_study
from dashboard.servers import serving
from kinesep.cli import main
from kinesep_dashboard.export import save_report

STUDY = small_study()
MARKUP = '</script><img src="x.png"> $$a$$ {left}'


def assert_reproduces(desk):
    result = desk.fit()
    desk.click("Export", "tabs")
    python, command = (e.look["lines"] for e in desk.elements() if e.kind == "code")
    exec(python, names := {})
    assert main(shlex.split(command)[1:]) == 0
    for again in (names["result"], ks.load("again.nc")):
        assert_same(again, result)
        assert ks.source_names(again) == ks.source_names(result)


@pytest.mark.parametrize("masked", [False, True])
def test_the_code_repeats_the_fit_from_the_downloads(masked, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    options = {"mask": STUDY.mean(axis=0) > 5} if masked else {"box": [(2, 18), (0, 20)]}
    desk = Desk(STUDY, r_max=3, phi0=0.01, tab="Export", **options)
    desk.fit()
    assert ("Download fit.nc" in desk.text()) == masked
    for label in ("Download study", "Download fit.nc")[: 1 + masked]:
        desk.download(label, tmp_path)
    assert_reproduces(desk)


def test_the_code_reads_an_opened_path_with_the_answers_given(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    np.savez("it's two.npz", first=STUDY[:20], second=STUDY)
    desk = Desk(STUDY[:10])
    desk.give("Path, then Enter", "it's two.npz")
    desk.click("second", "question")
    desk.give("Timing", "10x2, 20x5")
    assert_reproduces(desk)
    assert "Download study" not in desk.text()


@pytest.mark.parametrize("when", ["ended", "paused", "before a prior"])
def test_the_code_repeats_names_merges_and_removals(when, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    np.save("study.npy", STUDY)
    desk = Desk("study.npy", r_max=4, r_min=4)
    desk.fit()
    if when == "paused":
        desk.give("Iteration", 5)
        desk.wait_for("Paused", "status")
    desk.name(0, MARKUP)
    for label, rows in (("Merge", [0, 1]), ("Remove", [2])):
        for row in rows:
            desk.give("Tick", True, "sources", row)
        desk.click(label)
    if when == "before a prior":
        desk.give("Image sparsity", -3)
    result = desk.fit()
    assert result.source.values.tolist() == [1, 3] and (result.n_iter == 5) == (when == "paused")
    assert_reproduces(desk)
    assert ks.as_python(ks.load("again.nc"), "a") == ks.as_python(result, "a")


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
        screen.page.locator("button.cell").last.click()
        screen.page.locator(".board").wait_for()
        result = ks.separate(study, r_max=5, phi0=0.01)

        screen.go_to("Trust")
        screen.assert_plots("trust_curve", "y", ks.residuals(study, result).curve)

        screen.go_to("Quantities")
        screen.wait_for_text("renal-table", "Split function")
        page, left = screen.page, screen.page.get_by_label("Left kidney")
        screen.drag([screen.at("renogram", time, 0) for time in (0, 100, 30)])
        screen.wait_for_text("renal-basis", r"Time zero is at [23]\d s")
        boxes = ks.find_kidneys(result)
        (top, bottom), (first, _) = boxes["left"]
        edge = [((top + bottom) / 2 + 6, first - moved) for moved in (0, 3)]
        screen.drag([screen.on_tile(0, *np.divide(place, 64), "kidneys") for place in edge])
        boxes["left"][1][0] -= 3
        screen.eventually(lambda: f", {first - 3}-" in left.input_value())

        field, time_zero = page.get_by_label("Time zero (s)"), 7.5
        for typed in ("20", "7,5"):
            field.focus()
            page.keyboard.press("Control+a")
            page.keyboard.type(f"{typed}\n")
            screen.wait_for_text("renal-basis", f"Time zero is at {typed.replace(',', '.')} s")
        confirm = page.get_by_role("button", name="Confirm sides and roles")
        screen.wheel_to(confirm, over=screen.at("renogram", 600, 0))
        screen.click("Confirm sides and roles")
        screen.wait_for_text("renal-basis", "are confirmed")
        expected = ks.renal_table(ks.renal_curves(study, result, boxes), time_zero=time_zero)
        saved = pd.read_csv(screen.download("Download CSV").path())
        np.testing.assert_allclose(saved.value, expected.value, rtol=1e-5)

        screen.go_to("Export")
        assert re.search("r_max=5.*phi0=0.01", page.get_by_label("In Python").input_value())
        report = screen.download("Download report").path().read_text("utf-8")
        assert f"<td>{expected.value[0]:.1f}\xa0% ±" in report
        assert "Patlak plot" in report
        assert f"Time zero is at {time_zero} s" in report
