"""Both methods side by side, on what the paper left undone and where its criteria fail."""

import math

import pytest

from anticip_ros.experiments import criteria
from anticip_ros.experiments.undone import AVOIDANCE, SEQUENCE, attempt


@pytest.mark.parametrize("task", [SEQUENCE, AVOIDANCE], ids=lambda task: task.title)
def test_the_default_method_solves_it_among_noise(task):
    outcome = attempt(task, "default", noisy=True, seed=0)
    assert outcome.found_after < math.inf
    assert outcome.chance_when_coming > 0.8 > 0.2 > outcome.chance_when_not


def test_the_published_method_can_find_the_sequence_in_a_quiet_box():
    outcomes = [attempt(SEQUENCE, "paper", noisy=False, seed=seed) for seed in range(4)]
    assert any(outcome.found_after < math.inf for outcome in outcomes)


def test_the_published_method_links_avoidance_and_drowns_it_among_noise():
    quiet, noisy = (attempt(AVOIDANCE, "paper", noisy, seed=0) for noisy in (False, True))
    assert quiet.found_after < math.inf
    assert noisy.omissions > 5 * noisy.averted
    assert noisy.other_links > 100


def test_the_published_criteria_link_independent_events():
    assert criteria.independent_pairs_linked("paper", 0) > 10
    assert criteria.independent_pairs_linked("default", 0) == 0


def test_tau_is_no_probability():
    assert criteria.confidence_in_cause(0.1, "paper", 0) > 0.4
    assert criteria.confidence_in_cause(0.1, "default", 0) < 0.2
