"""The Trust tab, against the engine's own measures."""

import re

import numpy as np

import kinesep as ks
from dashboard.desk import Desk
from dashboard.screen import small_study

STUDY = small_study()


def test_too_few_sources_show_in_every_measure_and_never_outlive_their_fit():
    desk = Desk(STUDY, r_max=2, time_range=(0, 26), tab="Trust")
    result = desk.fit()
    spectrum, residuals = ks.singular_values(STUDY, time_range=(0, 26)), ks.residuals(STUDY, result)
    desk.wait_for(residuals.findings[0][:40])
    assert spectrum.suggested_rank == 3
    np.testing.assert_allclose(desk.drawn("trust_spectrum"), spectrum.singular_values[:3])
    np.testing.assert_allclose(desk.drawn("trust_curve"), residuals.curve)
    np.testing.assert_allclose(desk.drawn("trust_image"), residuals.image, rtol=1e-6)

    desk.click("Score stability")
    desk.wait_for("source 1", "trust-scores")
    scores = [float(score) for score in re.findall(r"\d\.\d+", desk.text("trust-scores"))]
    np.testing.assert_allclose(scores, ks.stability(STUDY, result), atol=0.005)

    desk.give("Most sources", 3)
    desk.fit()
    desk.wait_for("times the noise")
    assert "stand clear" not in desk.text() and not desk.text("trust-scores").strip()


def test_a_signed_fit_shows_its_own_singular_values():
    desk = Desk(STUDY, "st-sobi", r_max=3, tab="Trust")
    values = desk.fit().singular_values
    desk.wait_for("no noise model")
    floor = ks.separate(STUDY, "st-sobi").singular_values.noise_threshold
    np.testing.assert_allclose(desk.drawn("trust_spectrum"), values[values > floor] / floor)
    np.testing.assert_allclose(desk.drawn("floor"), 1)


def test_a_study_too_short_to_judge_says_so():
    Desk(STUDY[:3], "bss+", r_max=2, tab="Trust").wait_for("fewer than four frames", "message")
