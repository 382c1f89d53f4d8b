"""What holds for both methods."""

import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from anticip_ros import Anticipator, InputError
from anticip_ros.core.events import MAX_NAME_LENGTH
from anticip_ros.experiments.runs import feed, find_link
from anticip_ros.experiments.skinner import FOOD, LIGHT, skinner_box

SETTINGS = {"default": {}, "paper": {"method": "paper", "step": 1.0, "saliency": False}}
both_methods = pytest.mark.parametrize("settings", SETTINGS.values(), ids=SETTINGS)


@st.composite
def streams(draw):
    """Calls on a model: a noisy lamp, with ties, long pauses and new episodes."""
    gaps = st.sampled_from([0.0, 0.001, 0.3, 1.0, 2.0, 7.5, 40.0, 5000.0])
    calls, time = [], draw(st.sampled_from([0.0, -50.0, 1.7e9]))
    for kind, gap in draw(st.lists(st.tuples(st.integers(0, 11), gaps), min_size=8, max_size=70)):
        time += gap
        if kind < 6:
            calls.append(("observe", "light", time))
            if kind < 5:
                time += 2.0
                calls.append(("observe", "food", time))
        elif kind < 10:
            calls.append(("observe", ["food", "hum", "press", "hum"][kind - 6], time))
        else:
            calls.append(("advance", time) if kind == 10 else ("new_episode",))
    return calls


def play(model, calls):
    return [getattr(model, name)(*arguments) for name, *arguments in calls]


def answers(model):
    chances = [model.probability(name, within=3) for name in ("food", "light", "missed(food)")]
    return model.links(), model.expectations(), chances, model.relation("light", "food")


@both_methods
def test_finds_the_light_that_brings_food(settings):
    model = Anticipator(**settings)
    feed(model, skinner_box(4000, seed=0))
    link = find_link(model, LIGHT, FOOD)
    assert link.delay == pytest.approx(14, abs=2)
    assert link.tau > model.relation("N1", "N2").tau
    assert link.kappa > model.relation("N3", FOOD).kappa
    assert sum(model.delay_distribution(LIGHT, FOOD).masses) == pytest.approx(1)


@both_methods
def test_a_light_raises_an_expectation_and_a_new_episode_drops_it(settings):
    model = Anticipator(**settings)
    feed(model, skinner_box(4000, seed=0))
    links = model.links()
    model.new_episode()
    model.observe(LIGHT, 0.0)
    assert any((each.cause, each.event) == (LIGHT, FOOD) for each in model.expectations())
    model.new_episode()
    assert model.expectations() == []
    assert model.advance(1000.0) == ()
    assert (
        {(x.cause, x.effect) for x in model.links()}
        >= {(LIGHT, FOOD)}
        <= {(x.cause, x.effect) for x in links}
    )


@both_methods
@given(calls=streams())
def test_answers_are_always_well_formed(settings, calls):
    model = Anticipator(**settings)
    for name, *arguments in calls:
        derived = getattr(model, name)(*arguments) or ()
        assert [event.time for event in derived] == sorted(event.time for event in derived)
        assert all(event.time <= model.now for event in derived)
        for expected in model.expectations():
            assert 0 <= expected.probability <= 1
            assert expected.earliest <= expected.due <= expected.latest
        soon, later = (model.probability("food", within) for within in (0.5, 60))
        assert 0 <= soon <= later + 1e-9 <= 1 + 2e-9
    for link in model.links():
        assert 0 <= link.probability <= 1
        assert math.isfinite(link.tau + link.kappa + link.evidence + link.delay)


@both_methods
@given(calls=streams(), share=st.floats(0.2, 0.9))
def test_a_loaded_model_goes_on_exactly_as_the_saved_one(settings, tmp_path_factory, calls, share):
    path, cut = tmp_path_factory.mktemp("models") / "lamp.model", int(len(calls) * share)
    model = Anticipator(**settings)
    play(model, calls[:cut])
    model.save(path)
    loaded = Anticipator.load(path)
    assert play(loaded, calls[cut:]) == play(model, calls[cut:])
    assert answers(loaded) == answers(model)


@both_methods
@given(calls=streams())
def test_asking_changes_nothing(settings, calls):
    asked, left_alone = Anticipator(**settings), Anticipator(**settings)
    for call in calls:
        play(asked, [call])
        asked.expectations(), asked.probability("food", within=5), asked.state()
    play(left_alone, calls)
    assert answers(asked) == answers(left_alone)


@both_methods
@pytest.mark.parametrize(
    ("event", "time", "complaint"),
    [
        (FOOD, math.nan, "not within"),
        (FOOD, math.inf, "not within"),
        ("new", 1.7e12, "Give seconds"),
        (FOOD, -1.0, "new_episode"),
        (FOOD, "12", "number"),
        (FOOD, True, "number"),
        ([FOOD], 5000.0, "name is text"),
        ("", 5000.0, "name is text"),
        (7, 5000.0, "name is text"),
        ("x" * (MAX_NAME_LENGTH + 1), 5000.0, "name is text"),
        ("missed(Food)", 5000.0, "derives itself"),
    ],
)
def test_bad_input_is_refused_and_leaves_the_model_as_it_was(
    settings, tmp_path, event, time, complaint
):
    model = Anticipator(**settings)
    feed(model, skinner_box(500, seed=0))
    model.save(tmp_path / "before")
    with pytest.raises(InputError, match=complaint):
        model.observe(event, time)
    model.save(tmp_path / "after")
    assert (tmp_path / "after").read_bytes() == (tmp_path / "before").read_bytes()


@both_methods
def test_too_many_types_are_refused_and_known_ones_still_taken(settings):
    model = Anticipator(**settings)
    for number in range(model.method.max_event_types):
        model.observe(f"id{number}", 0.0)
    with pytest.raises(InputError, match="event types"):
        model.observe("one more", 0.0)
    model.observe("id0", 1.0)
    assert model.counts["id0"] == 2
    assert "one more" not in model.counts


@both_methods
def test_a_declared_action_keeps_its_place_in_a_full_model(settings, tmp_path):
    model = Anticipator(**settings)
    model.declare(["press"])
    for number in range(model.method.max_event_types - 1):
        model.observe(f"id{number}", 0.0)
    with pytest.raises(InputError, match="event types"):
        model.observe("one more", 0.0)
    model.save(tmp_path / "full")
    loaded = Anticipator.load(tmp_path / "full")
    loaded.observe("press", 1.0)
    assert loaded.counts["press"] == 1


@both_methods
@pytest.mark.parametrize(
    "call",
    [
        ("probability", None, 1.0),
        ("probability", FOOD, None),
        ("probability", FOOD, math.nan),
        ("surprise", [FOOD], 1.0),
        ("relation", LIGHT, 3),
        ("declare", "press"),
        ("declare", ["press"], [1, FOOD]),
        ("declare", ["press", "missed(x)"]),
    ],
)
def test_a_bad_question_or_declaration_is_refused(settings, call):
    model = Anticipator(**settings)
    with pytest.raises(InputError):
        play(model, [call])
    assert model.method.actions == model.method.rewarded == set()


@both_methods
def test_with_learning_off_it_expects_and_learns_nothing(settings):
    model = Anticipator(**settings)
    feed(model, skinner_box(4000, seed=0))
    model.new_episode()
    before = model.links()
    model.learning = False
    omissions = []
    for time in np.arange(30) * 400.0:
        omissions += model.observe(LIGHT, time)
    assert [event.name for event in omissions].count("missed(Food)") >= 29
    assert model.links() == before


def test_an_unknown_method_or_setting_is_answered_with_the_choices():
    with pytest.raises(InputError, match="Did you mean 'paper'"):
        Anticipator(method="papr")
    with pytest.raises(InputError, match=r"Choose from: .*saliency"):
        Anticipator(horizon=3)
    with pytest.raises(InputError, match="change_rate"):
        Anticipator(change_rate=2)
