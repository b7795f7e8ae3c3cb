"""The Sweep tab, against the engine's own sweep."""

import threading

import numpy as np
import pytest
import xarray as xr

import kinesep as ks
from dashboard.screen import small_study
from dashboard.servers import eventually
from kinesep_dashboard import Explorer
from kinesep_dashboard.model import opening
from kinesep_dashboard.model.study import as_study
from kinesep_dashboard.model.sweep_values import parsed, suggested, sweepable
from kinesep_dashboard.tabs.sweep import NOTHING, Sweep

STUDY = small_study()


@pytest.fixture
def explorer():
    explorer = Explorer(STUDY, max_iter=15)
    yield explorer
    explorer.close()


def started(explorer, across="1, 2, 3", upwards="0.01 1"):
    tab = Sweep(explorer.state)
    tab.refresh(0)
    tab.across.values.value, tab.upwards.values.value = across, upwards
    if not upwards:
        tab.upwards.option.value = NOTHING
    tab.start()
    return tab


def ended(tab):
    tab.run.thread.join()
    tab.refresh(0)
    return tab.run


@pytest.mark.filterwarnings("ignore::kinesep.ConvergenceWarning")
def test_the_map_shows_the_engines_sweep_and_a_cell_opens_its_fit(explorer):
    tab = started(explorer)
    ended(tab)
    eventually(lambda: tab.refresh(0) or tab.map is not None)
    expected = ks.sweep(STUDY, {"r_max": [1, 2, 3], "phi0": [0.01, 1]}, max_iter=15)
    tab.refresh(0)
    tiles, labels = (layer.data_source.data for layer in tab.map.figure.renderers)
    np.testing.assert_allclose(tiles["color"], expected.unexplained.values.ravel())
    counts = [int(caption.split()[1]) for caption in labels["caption"]]
    assert counts == expected.n_sources.values.ravel().tolist()
    assert "Done: 6 of 6" in tab.status.object

    explorer.state.set_option("max_iter", 5)
    tab.refresh(0)
    assert "earlier settings" in tab.status.object
    explorer.state.tab, explorer.state.continuing = "Sweep", True
    tab.open_cell((1, 1))
    assert explorer.state.tab == "Sources"
    xr.testing.assert_equal(explorer.wait(), ks.separate(STUDY, r_max=2, phi0=1, max_iter=15))


def test_one_option_makes_one_row(explorer):
    assert list(ended(started(explorer, "2, 3", "")).cells) == [(0,), (1,)]


@pytest.mark.parametrize("reason", ["cancel", "close", "study"])
def test_a_sweep_stops_early(explorer, reason, monkeypatch):
    gate, asked, iterate = threading.Event(), [], ks.iterate_sweep

    def held_after_one_cell(*arguments, **options):
        for found in iterate(*arguments, **options):
            asked.append(found[0])
            yield found
            gate.wait()

    monkeypatch.setattr(ks, "iterate_sweep", held_after_one_cell)
    tab, state = started(explorer), explorer.state
    run = tab.run
    eventually(lambda: bool(run.cells))
    if reason == "study":
        opening.open_study(state, lambda: as_study(STUDY[:20]))
        eventually(lambda: state.advance() or state.study is not run.study)
    else:
        (tab.cancel if reason == "cancel" else explorer.close)()
    gate.set()
    ended(tab)
    assert (len(run.cells), run.cancelled) == (1, True)
    assert len(asked) <= 2
    assert ("Cancelled at 1 of 6" in tab.status.object) == (reason != "study")


@pytest.mark.parametrize(
    ("values", "words"),
    [("", "from 1 to 10 values"), ("<b>", "&lt;b&gt;"), ("2 99", "1 to 12"), ("2 2", "different")],
)
def test_bad_values_are_explained(explorer, values, words):
    tab = started(explorer, values)
    if tab.run:
        ended(tab)
    tab.refresh(0)
    assert words in tab.status.object


@pytest.mark.parametrize("method", ks.METHODS)
def test_every_suggestion_is_legal(method):
    for option in sweepable(method).values():
        values = parsed(option, suggested(option))
        assert len(set(values)) == len(values) > 1, option.name
