"""The examples of the paper's section 2, and its equations on numbers worked by hand."""

import math
from random import Random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from anticip_ros import Anticipator
from anticip_ros.core.paper.histogram import DelayHistogram
from anticip_ros.core.paper.settings import PaperSettings

SCATTERED = (2, 10, 50, 100)
CLOSE = (48, 49, 50, 51)
ONE_REALIZATION = {"sigma": 0.3, "beta": 1.0}


def histogram_of(delays, **settings):
    histogram, random = DelayHistogram(PaperSettings(**settings)), Random(0)
    for delay in delays:
        histogram.realize(delay, random)
    return histogram


def test_a_constant_delay_has_no_entropy():
    assert histogram_of([50] * 20, noise=0, **ONE_REALIZATION).entropy == 0


@pytest.mark.parametrize("delays", [SCATTERED, CLOSE])
def test_any_four_delays_have_two_bits(delays):
    assert histogram_of(delays, noise=0, **ONE_REALIZATION).entropy == pytest.approx(2)


@pytest.mark.parametrize("noise", [0, 1])
def test_gaussian_realizations_tell_close_delays_from_scattered_ones(noise):
    close, scattered = (histogram_of(delays, noise=noise) for delays in (CLOSE, SCATTERED))
    assert close.entropy < scattered.entropy - 0.5


def test_four_close_delays_beat_a_single_one_only_with_initial_noise():
    assert histogram_of(CLOSE).entropy < histogram_of([10]).entropy
    assert histogram_of(CLOSE, noise=0).entropy > histogram_of([10], noise=0).entropy


def test_one_occurrence_adds_the_gaussian_of_equation_4():
    counts = histogram_of([50], noise=0).counts
    assert counts[43:58] == [0, 1, 3, 5, 8, 10, 12, 13, 12, 10, 8, 5, 3, 1, 0]
    assert sum(counts) == 91


def test_delta_is_pulled_by_the_noise_and_the_typical_delay_is_not():
    histogram = histogram_of([14])
    assert histogram.mean == pytest.approx((sum(range(300)) + 91 * 14) / 391)
    assert histogram.timing.mean == pytest.approx(14)


@given(st.lists(st.integers(0, 299), max_size=40), st.integers(300, 2000))
def test_a_histogram_holds_all_that_was_added_up_to_its_bound(delays, bound):
    histogram, unbounded = (histogram_of(delays, bound=each) for each in (bound, 10**6))
    assert sum(histogram.counts) == histogram.total == min(bound, unbounded.total)
    assert all(
        0 <= kept <= added for kept, added in zip(histogram.counts, unbounded.counts, strict=True)
    )
    assert sorted(histogram.filled) == [at for at, count in enumerate(histogram.counts) if count]


def learned(events, **settings):
    model = Anticipator(method="paper", saliency=False, omissions=False, **settings)
    for event in events:
        model.observe(*event)
    return model


def test_only_the_first_occurrence_since_the_latest_cause_counts():
    events = [("a", 0), ("a", 10), ("b", 15), ("b", 30)]
    delays = learned(events, noise=0, **ONE_REALIZATION).method.relationships.delays("a", "b")
    assert (delays.filled, delays.total) == ([5], 1)


def test_tau_is_equation_5():
    # b's own gaps are 20, 21, 22 and 23: two bits. It follows a by 3 or 4: one bit.
    times = {"a": (17, 38, 59, 82), "b": (0, 20, 41, 63, 86)}
    events = sorted(((name, time) for name in times for time in times[name]), key=lambda e: e[1])
    assert learned(events, noise=0, **ONE_REALIZATION).relation("a", "b").tau == pytest.approx(0.5)


def test_kappa_is_equation_9():
    model = learned([], range_adaptation=0, intensity_adaptation=0)
    for cause, effect in ["ab"] * 6 + ["ac", "ad", "eb", "eb"]:
        model.new_episode()
        model.observe(cause, 0), model.observe(effect, 1)
    # CF of a is 6:1:1, and CP of b is 6:2.
    information = math.log2(8 / 6)
    future, past = (0.75 * information + 0.25 * bits for bits in (3, 2))
    kappa = (1 - information / future + 1 - information / past) / 2
    assert model.relation("a", "b").kappa == pytest.approx(kappa)


def test_the_owner_of_a_histogram_sets_its_range_and_the_added_event_its_intensity():
    model = learned([("a", 0), ("a", 40)], noise=0)
    for events in ([("b", 0), ("b", 100)], [("a", 0), ("b", 20)]):
        model.new_episode()
        for event in events:
            model.observe(*event)

    def added(owner_gap, added_gap):
        sigma, beta = 3 * (1 + 0.25 * owner_gap), 100 * (1 + 0.25 * owner_gap + 0.1 * added_gap)
        return int(beta / (sigma * math.sqrt(2 * math.pi)) * math.exp(-(20**2) / (2 * sigma**2)))

    records = model.method.relationships.records
    assert records["a"].future.counts["b"] == added(40, 100) == 21
    assert records["b"].past.counts["a"] == added(100, 40) == 14
