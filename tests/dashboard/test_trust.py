"""The Trust tab, against the engine's own measures."""

import re

import numpy as np

import kinesep as ks
from dashboard.screen import small_study
from dashboard.servers import eventually
from kinesep_dashboard import Explorer
from kinesep_dashboard.tabs.trust import Trust

STUDY = small_study()


def shown(explorer, tab):
    explorer.wait()
    explorer.state.advance()
    eventually(lambda: tab.refresh(0) or tab.body.visible)
    return tab


def test_too_few_sources_show_in_every_measure_and_never_outlive_their_fit():
    explorer = Explorer(STUDY, r_max=2, time_range=(0, 26))
    tab, result = shown(explorer, Trust(explorer.state)), explorer.result
    spectrum, residuals = ks.singular_values(STUDY, time_range=(0, 26)), ks.residuals(STUDY, result)
    plotted = tab.spectrum.source.data["y"]
    np.testing.assert_allclose(plotted, spectrum.singular_values[: len(plotted)])
    colours = tab.spectrum.source.data["colour"]
    assert colours.count(colours[0]) == spectrum.suggested_rank == 3
    np.testing.assert_allclose(tab.curve.data["y"], residuals.curve)
    np.testing.assert_allclose(tab.image.source.data["image"][0], residuals.image, rtol=1e-6)
    assert residuals.findings[0] in tab.findings.object

    assert not tab.scores.object
    tab.score()
    eventually(lambda: tab.refresh(0) or "source 1" in tab.scores.object)
    scores = [float(score) for score in re.findall("<b>(.*?)</b>", tab.scores.object)]
    np.testing.assert_allclose(scores, ks.stability(STUDY, result), atol=0.005)

    explorer.state.set_option("r_max", 3)
    explorer.state.playback.pause()
    explorer.state.advance()
    tab.refresh(0)
    assert not tab.body.visible
    shown(explorer, tab)
    assert "stand clear" not in tab.findings.object
    assert not tab.scores.object


def test_a_signed_fit_shows_its_own_singular_values():
    explorer = Explorer(STUDY, "st-sobi", r_max=3)
    tab, values = shown(explorer, Trust(explorer.state)), explorer.result.singular_values
    np.testing.assert_allclose(tab.spectrum.source.data["y"][:5], values[:5])
    assert tab.spectrum.floor.location == values.noise_threshold
    assert "no noise model" in tab.findings.object


def test_a_study_too_short_to_judge_says_so():
    explorer = Explorer(STUDY[:3], "bss+", r_max=2)
    explorer.wait()
    explorer.state.advance()
    tab = Trust(explorer.state)
    eventually(lambda: tab.refresh(0) or "fewer than four frames" in tab.message.object)
    assert not tab.body.visible
