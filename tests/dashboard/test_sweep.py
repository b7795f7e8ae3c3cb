"""The Sweep tab, against the engine's own sweep."""

import threading

import pytest

import kinesep as ks
from dashboard.desk import Desk, assert_same
from dashboard.screen import npy, small_study
from kinesep_dashboard.work import steering, typed
from kinesep_dashboard.work.sweeps import parsed, suggested, sweepable

STUDY = small_study()


@pytest.fixture
def desk():
    desk = Desk(STUDY, max_iter=15, tab="Sweep")
    desk.fit()
    yield desk
    desk.explorer.close()


def start(desk, across="1, 2, 3", upwards="0,01 1"):
    desk.give("Values", across, "sweep-across-values")
    desk.give(*(("Values", upwards, "sweep-upwards-values") if upwards else ("Upwards", "Nothing")))
    desk.click("Run sweep")


def cells(desk):
    desk.wait_for("Done", "sweep-status")
    return [e for e in desk.elements("sweep-map") if e.look["css"].startswith("cell")]


@pytest.mark.filterwarnings("ignore::kinesep.ConvergenceWarning")
def test_the_map_shows_the_engines_sweep_and_a_cell_opens_its_fit(desk):
    desk.click("Refit")
    start(desk)
    swept = ks.sweep(STUDY, {"phi0": [1, 0.01], "r_max": [1, 2, 3]}, max_iter=15)
    pairs = zip(swept.unexplained.values.ravel(), [1, 2, 3] * 2, strict=True)
    for cell, (share, count) in zip(cells(desk), pairs, strict=True):
        assert cell.look["label"].startswith(f"{100 * share:.2f}%\n{count} source")
    desk.session.do(steering.set_option, "max_iter", 5)
    assert "earlier settings" in desk.text("sweep-status")
    cell = cells(desk)[1]
    desk.act(cell, "input", cell.look["label"])
    assert desk.session.look.tab == "Sources"
    assert_same(desk.fit(), ks.separate(STUDY, r_max=2, phi0=1, max_iter=15))


def test_an_impossible_cell_is_marked_and_the_rest_go_on(desk):
    desk.session.do(steering.set_option, "r_min", 2)
    start(desk, upwards="")
    refused, *others = cells(desk)
    assert "“Fewest sources”" in refused.look["detail"]
    assert [cell.kind for cell in others] == ["button"] * 2


@pytest.mark.parametrize("reason", ["cancel", "close", "study"])
def test_a_sweep_stops_early(desk, reason, monkeypatch):
    gate, asked, iterate = threading.Event(), [], ks.iterate_sweep

    def held_after_one_cell(*arguments, **options):
        for found in iterate(*arguments, **options):
            asked.append(found[0])
            yield found
            gate.wait()

    monkeypatch.setattr(ks, "iterate_sweep", held_after_one_cell)
    start(desk)
    desk.wait_for("1 of 6")
    job = desk.session.sweeping
    if reason == "study":
        desk.upload("pick-study", {"short.npy": npy(STUDY[:15])})
    elif reason == "cancel":
        desk.click("Cancel sweep")
        assert "Stopped at 1 of 6" in desk.text("sweep-status")
    else:
        desk.explorer.close()
    gate.set()
    desk.until(lambda: job.done)
    assert len(asked) == 2


@pytest.mark.parametrize(
    ("values", "words"),
    [("", "from 1 to 10"), ("<b>", "<b>"), ("2 99", "1 to 12"), ("2 2", "different")],
)
def test_bad_values_are_explained(desk, values, words):
    start(desk, values)
    assert words in desk.text("problem") and desk.work.sweep is None


@pytest.mark.parametrize("text", ["1,2,3", "1, 2, 3", "1 2  3", "1;2; 3", "1, 2, 3,"])
def test_lists_as_typed(text):
    assert typed.words(text) == ["1", "2", "3"]


@pytest.mark.parametrize("method", ks.METHODS)
def test_every_suggestion_is_legal(method):
    for option in sweepable(method).values():
        values = parsed(option, suggested(option))
        assert len(values) > 1 and (option.name != "half_life" or min(values) > 60), option.name
