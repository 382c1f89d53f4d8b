import math
from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from anticip_ros import Anticipator, InputError
from anticip_ros.core.events import Event
from anticip_ros.experiments.runs import feed, find_link
from anticip_ros.experiments.skinner import skinner_box

EVERYTHING_ON = {"p_sg": 0.05, "p_sd": 0.3, "sequence_maturity": 5, "max_sequences": 6}


def paper(**settings):
    return Anticipator(method="paper", **{"saliency": False, **settings})


def trials(count, delay=10, works=lambda trial: True):
    for trial in range(count):
        start = 150.0 * trial + trial**2 % 53
        yield Event("light", start)
        if works(trial):
            yield Event("food", start + delay)


def trained(**settings):
    model = paper(**settings)
    feed(model, trials(40))
    model.new_episode()
    return model


def test_a_cue_gives_an_expectation_until_its_effect_comes():
    model = trained()
    model.observe("light", 100)
    (expected,) = (each for each in model.expectations() if each.event == "food")
    assert (expected.cause, round(expected.due)) == ("light", 110)
    assert 100 < expected.earliest < 110 < expected.latest < 120
    assert expected.probability > 0.9
    assert model.probability("food", within=2) < 0.01
    assert model.probability("food", within=20) > 0.9
    model.observe("food", 110)
    assert "food" not in [each.event for each in model.expectations()]


def test_an_expected_event_is_less_surprising():
    model = trained()
    model.observe("light", 100)
    assert model.surprise("food", 110) < 1 < 4 < model.surprise("light", 110) < math.inf
    assert 4 < model.surprise("never seen", 110) < math.inf


def test_a_contingency_alone_gives_an_expectation():
    model = paper(omissions=False)
    for trial in range(60):  # The food is periodic, so nothing can sharpen its time.
        start = 100 * trial
        feed(model, [("tick", start - 50), ("light", start - 1 - trial % 9), ("food", start)])
    model.observe("light", 5995)
    assert model.relation("light", "food").tau == 0 < model.relation("light", "food").kappa
    assert ("light", "food") in [(each.cause, each.event) for each in model.expectations()]


def test_a_link_tells_how_often_its_cause_works():
    model = paper(omissions=False)
    feed(model, trials(200, works=lambda trial: trial % 10 in (0, 3, 4)))
    assert find_link(model, "light", "food").probability == pytest.approx(0.3, abs=0.01)


def test_reliability_forgets_past_the_bound():
    model = paper(omissions=False, bound=300)
    feed(model, trials(1200, works=lambda trial: trial < 600 or trial % 5 == 0))
    assert model.method.relationships.reliability("light", "food") < 0.3


def test_results_are_in_seconds_whatever_the_step():
    model = paper(step=0.01)
    feed(model, ((name, 1.8e9 + time / 100) for name, time in trials(40)))
    assert find_link(model, "light", "food").delay == pytest.approx(0.1, abs=0.005)
    distribution = model.delay_distribution("light", "food")
    peak = distribution.masses.index(max(distribution.masses))
    assert distribution.edges[peak] == pytest.approx(0.1, abs=0.02)
    assert sum(distribution.masses) == pytest.approx(1)


def test_a_delay_beyond_the_horizon_is_dropped():
    assert find_link(trained(horizon=9), "light", "food") is None


@pytest.mark.parametrize("declared", [{}, {"actions": ["hum"]}, {"rewarded": ["hum"]}])
def test_saliency_drops_what_is_common_unless_it_is_declared(declared):
    model = paper(saliency=True)
    model.declare(**declared)
    feed(model, (("bell" if step % 10 == 0 else "hum", step) for step in range(200)))
    remembered = model.method.memory.traces
    assert remembered["bell"].time == 190
    assert (remembered["hum"].time == 199) == bool(declared)


def test_an_expected_event_that_does_not_come_is_missed_and_learned_from():
    model = trained()
    model.observe("light", 0)
    assert model.advance(20) == ()
    assert [name for name, _ in model.advance(50)] == ["missed(food)"]
    assert model.relation("light", "missed(food)").tau > 0


def test_an_event_that_comes_is_not_missed():
    model = trained()
    derived = feed(model, [("light", 0), ("food", 10)]) + list(model.advance(1000))
    assert "missed(food)" not in [name for name, _ in derived]


def test_omissions_can_be_switched_off():
    model = trained(omissions=False)
    model.observe("light", 0)
    assert model.advance(1000) == ()


def test_a_long_silence_ends():
    model = paper(**EVERYTHING_ON)
    feed(model, skinner_box(1000, seed=0))
    assert 0 < len(model.observe("L1", 1e9)) < 1000


def test_a_sequence_is_an_event_remembered_midway_between_its_parts():
    model = paper(p_sg=1, max_sequences=1, p_sd=0)
    assert feed(model, [("a", 0), ("b", 4), ("a", 100), ("b", 104)])[-1] == ("seq(a,b)", 104)
    assert model.method.memory.traces["seq(a,b)"].time == 102
    assert "seq(a,b)" not in dict(feed(model, [("a", 200), ("b", 221)]))


def test_sequences_nest_up_to_their_limit():
    model = paper(p_sg=0.5, p_sd=0, max_sequences=25, omissions=False)
    derived = feed(model, (("abcd"[step % 4], step) for step in range(200)))
    assert max(name.count("seq(") for name, _ in derived) >= 3
    assert len(model.method.sequences) == 25


@pytest.mark.parametrize(
    ("predicts", "maturity", "survives"), [(False, 1, False), (False, 1e12, True), (True, 1, True)]
)
def test_a_sequence_is_destroyed_when_it_is_old_and_predicts_nothing(predicts, maturity, survives):
    model = paper(p_sg=1, max_sequences=1, p_sd=1, sequence_maturity=maturity, omissions=False)
    feed(model, [("a", 0), ("b", 0), ("c", 0)][: 2 + predicts])
    model.new_episode()
    feed(model, [("other", 0), ("other", 1000)])  # With nothing else in memory, none is proposed.
    assert bool(model.method.sequences.get("seq(a,b)")) == survives
    assert ("seq(a,b)" in model.method.relationships.records) == survives


def test_a_seed_repeats_a_run_exactly():
    states = []
    for seed in (1, 1, 2):
        model = paper(seed=seed, **EVERYTHING_ON)
        feed(model, skinner_box(500, seed=0))
        states.append(model.links())
    assert states[0] == states[1] != states[2]


def test_nothing_is_learned_while_learning_is_off():
    model = trained(p_sg=0.05)
    before, model.learning = model.links(), False
    feed(model, [*trials(10, delay=3), ("new", 5000)])
    assert model.links() == before


streams = st.lists(st.tuples(st.sampled_from("abcd"), st.floats(0, 40)), min_size=5, max_size=60)


def timed(gaps):
    return [(name, sum(gap for _, gap in gaps[: at + 1])) for at, (name, _) in enumerate(gaps)]


@given(streams, st.booleans())
def test_a_loaded_model_goes_on_exactly(tmp_path_factory, gaps, saliency):
    events, path = timed(gaps), tmp_path_factory.mktemp("model") / "paper.model"
    model = paper(**EVERYTHING_ON | {"p_sg": 0.3, "saliency": saliency, "bound": 300})
    feed(model, events[: len(events) // 2])
    model.save(path)
    loaded = Anticipator.load(path)
    for name, time in events[len(events) // 2 :]:
        assert loaded.surprise(name, time) == model.surprise(name, time)
        assert loaded.observe(name, time) == model.observe(name, time)
    assert loaded.links() == model.links()
    assert loaded.expectations() == model.expectations()


@given(streams)
def test_asking_changes_nothing_and_gives_valid_answers(gaps):
    asked, left_alone = paper(**EVERYTHING_ON), paper(**EVERYTHING_ON)
    for name, time in timed(gaps):
        asked.advance(max(asked.now, time - 3))
        chances = [asked.probability(name, within) for within in (0, 1, 10, math.inf)]
        assert 0 == chances[0] <= chances[1] <= chances[2] <= chances[3] <= 1
        assert 0 <= asked.surprise(name, time) < math.inf
        for each in asked.expectations():
            assert 0 <= each.probability <= 1
            assert each.earliest <= each.due <= each.latest
        asked.observe(name, time), left_alone.observe(name, time)
    assert asked.links() == left_alone.links()


@pytest.mark.parametrize(
    ("setting", "value", "remedy"),
    [
        ("step", 0, "from 1e-06"),
        ("sigma", math.nan, "a finite number"),
        ("p_sg", 1.5, "from 0 to 1"),
        ("bound", 10.5, "whole number"),
        ("bound", True, "whole number"),
        ("saliency", "no", "true or false"),
        ("beta", 2, "Raise beta"),
        ("horizon", 5000, "Raise bound"),
    ],
)
def test_a_bad_setting_is_refused_with_a_remedy(setting, value, remedy):
    with pytest.raises(InputError, match=remedy):
        paper(**{setting: value})


def test_too_many_event_types_are_refused():
    model = paper(omissions=False)
    for number in range(200):
        model.new_episode()
        model.observe(f"event{number}", 0)
    with pytest.raises(InputError, match="200 event types"):
        model.observe("one more", 1)
    assert "one more" not in model.counts


def test_settings_of_any_number_type_are_saved(tmp_path):
    model = Anticipator(method="paper", step=Fraction(1, 2), seed=np.int64(3))
    model.save(tmp_path / "model")
    assert Anticipator.load(tmp_path / "model").method.settings == model.method.settings


def test_sequences_of_sequences_do_not_grow_without_bound():
    model = Anticipator(method="paper", p_sg=1.0, p_sd=0.0, saliency=False, max_sequences=50)
    feed(model, [Event("ab"[step % 2], step) for step in range(12)])
    assert 500 < max(len(each.name) for each in model.method.sequences) <= 2000
