"""States and signals, as a Python program gives them."""

import math
import random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from anticip_ros import Agent, Anticipator, InputError, Watchdog
from anticip_ros.core.variables import Variable
from anticip_ros.experiments.runs import find_link


def play(learner, calls):
    """A call is (time, name) for an event, or (time, name, value) for a state."""
    answers = []
    for time, name, *value in sorted(calls, key=lambda call: call[0]):
        answers += learner.set_state(name, *value, time) if value else learner.observe(name, time)
    return answers


def learned(calls):
    play(model := Anticipator(), calls)
    return model


def starts(count, seed=0):
    chance, time = random.Random(seed), 0.0
    return [time := time + chance.uniform(15, 60) for _ in range(count)]


def door_calls(count=60):
    """A bell opens a door, but half of the time someone has opened it before."""
    chance, calls = random.Random(1), [(0.0, "door", "shut")]
    for time in starts(count):
        opened = (
            time - chance.uniform(1, 9) if chance.random() < 0.5 else time + chance.gauss(2, 0.05)
        )
        calls += [
            (time, "bell"),
            (opened, "door", "open"),
            (time + chance.uniform(3, 5), "door", "shut"),
        ]
    return calls


def motor_calls(count=60):
    """A motor runs 0.5 s after its switch goes on, unless that has gone off again."""
    chance, calls = random.Random(2), [(0.0, "switch", "off"), (0.0, "motor", "idle")]
    for time in starts(count):
        held = chance.uniform(1, 8) if chance.random() < 0.5 else chance.uniform(0.05, 0.3)
        calls += [(time, "switch", "on"), (time + held, "switch", "off")]
        if held > 0.5:
            delay = chance.gauss(0.5, 0.02)
            calls += [(time + delay, "motor", "running"), (time + held + delay, "motor", "idle")]
    return calls


def test_only_a_change_of_a_known_value_is_an_event():
    model = learned(
        (time, "room", room)
        for time, room in enumerate(["lobby", "lobby", "hall", "unknown", "hall", "unknown", "lab"])
    )
    model.new_episode()
    model.set_state("room", "lobby", 0)
    assert model.counts == {"room/hall": 1, "room/lab": 1}
    assert model.world.states == {"room": "lobby"}


def test_an_effect_that_holds_already_is_no_trial():
    model = learned(door_calls())
    link = find_link(model, "bell", "door/open")
    assert link.probability > 0.95 and 20 < link.trials < 40
    model.set_state("door", "open", model.now + 30)
    model.observe("bell", model.now + 1)
    assert "door/open" not in [each.event for each in model.expectations()]
    assert "missed(door/open)" not in [name for name, _ in model.advance(model.now + 10)]
    model.set_state("door", "shut", model.now)
    model.observe("bell", model.now + 10)
    assert model.probability("door/open", within=3) > 0.9
    assert "missed(door/open)" in [name for name, _ in model.advance(model.now + 10)]


def test_a_trial_whose_effect_is_unknown_is_none():
    blind = [(time + 3000, "bell") for time in starts(20, seed=1)]
    model = learned([*door_calls(), (2900, "door", "unknown"), *blind])
    assert find_link(model, "bell", "door/open").probability > 0.95


def test_a_cause_that_is_withdrawn_before_it_could_act_is_no_trial():
    model = learned(motor_calls())
    link = find_link(model, "switch/on", "motor/running")
    assert link.probability > 0.95 and link.delay == pytest.approx(0.5, abs=0.02)
    watchdog = Watchdog(model)
    assert play(watchdog, motor_calls()) + watchdog.advance(1e4) == []
    watchdog.set_state("switch", "on", 2e4)
    assert [(each.kind, each.event) for each in watchdog.advance(3e4)] == [
        ("missing", "motor/running")
    ]


def test_a_brief_state_that_works_all_the_same_is_not_withdrawn():
    pulses = [(0, "button", "down"), (0.2, "button", "up"), (3, "chime")]
    calls = [(time + at, *rest) for time in starts(30) for at, *rest in pulses]
    (link,) = [each for each in learned(calls).links() if each.effect == "chime"]
    assert link.probability > 0.95 and link.trials >= 28


def test_a_state_that_pulses_can_have_several_causes_on_their_way():
    chance, time, calls = random.Random(0), 0.0, [(0.0, "gate", "free")]
    for _ in range(200):
        time += 1 + chance.expovariate(1 / 4)
        calls += [(time, "part"), (time + 10, "gate", "blocked"), (time + 10.3, "gate", "free")]
    link = find_link(learned(calls), "part", "gate/blocked")
    assert link.probability > 0.95 and link.delay == pytest.approx(10, abs=0.01)


@settings(max_examples=8)
@given(seed=st.integers(0, 1000), together=st.sampled_from([0.7, 1.0]))
def test_states_that_change_together_do_not_compete_by_their_order(seed, together):
    chance, instants = random.Random(seed), [[(0.0, "a", "off"), (0.0, "b", "off")]]
    for time in starts(40, seed):
        names = "ab" if chance.random() < together else chance.choice("ab")
        end = time + chance.uniform(3, 9)
        instants += [[(time, name, "on") for name in names], [(end, name, "off") for name in names]]
        instants += [[(time + chance.gauss(1, 0.05), "hum")]] * ("b" in names)

    def causes(order):
        model = learned(call for instant in instants for call in instant[::order])
        return [link.cause for link in model.links() if link.effect == "hum"]

    assert causes(1) == causes(-1)
    assert causes(1) == ["b/on"] or (together == 1 and causes(1) == ["a/on"])


@settings(max_examples=10)
@given(share=st.floats(0, 1), calls=st.sampled_from([door_calls(30), motor_calls(30)]))
def test_a_loaded_model_knows_its_states_and_goes_on_exactly(tmp_path_factory, share, calls):
    path, calls = tmp_path_factory.mktemp("models") / "model", sorted(calls)
    cut = int(share * len(calls))
    model = learned(calls[:cut])
    model.save(path)
    loaded = Anticipator.load(path)
    assert play(loaded, calls[cut:]) == play(model, calls[cut:])
    assert (loaded.links(), loaded.calibration()) == (model.links(), model.calibration())


def test_a_sample_lets_time_pass_and_is_kept_as_the_signals_value():
    model = learned(door_calls())
    model.observe("bell", now := model.now + 30)
    assert [name for name, _ in model.measure("range", 1.42, now + 10)] == ["missed(door/open)"]
    assert model.world.readings == {"range": 1.42}


@pytest.mark.parametrize(
    "make", [Anticipator, lambda: Agent(["go"]), lambda: Watchdog(Anticipator())]
)
@pytest.mark.parametrize(
    ("call", "arguments"),
    [
        ("set_state", ("room", 3, 6.0)),
        ("set_state", ("room", "", 6.0)),
        ("set_state", (None, "hall", 6.0)),
        ("set_state", ("room", "x" * 200, 6.0)),
        ("set_state", ("room", "hall", 4.0)),
        ("set_state", ("room", "hall", math.nan)),
        ("measure", ("range", "far", 6.0)),
        ("measure", ([], 1.0, 6.0)),
        ("measure", ("range", 1.0, 4.0)),
    ],
)
def test_bad_input_is_refused_and_lets_no_time_pass(make, call, arguments):
    learner = make()
    learner.set_state("room", "lobby", 5.0)
    with pytest.raises(InputError):
        getattr(learner, call)(*arguments)
    assert not learner.set_state("room", "lobby", 5.0)


@pytest.mark.parametrize(
    "variable",
    [
        "door",
        Variable("door", "flag"),
        Variable("door", "state", role="boss"),
        Variable("door", "state", values=("open",)),
        Variable("door", "state", quantity="speed", values=("open",), events=("",)),
        Variable("door", "event", period=math.nan),
    ],
)
def test_a_variable_that_makes_no_sense_is_refused(variable):
    with pytest.raises(InputError, match="door"):
        Anticipator().declare(variables=[variable])


def test_an_agent_answers_a_change_of_state_for_the_reward_of_another():
    agent = Agent(["press", "pull"], rewards={"tray/full": 1.0, "press": -0.05, "pull": -0.05})
    play(agent, [(0.0, "lamp", "off"), (0.0, "tray", "empty")])
    chosen = []
    for time in starts(40):
        agent.set_state("lamp", "on", time)
        agent.measure("level", 0.5, time + 0.1)
        chosen.append((decision := agent.decide(time + 0.2)) and decision.action)
        if chosen[-1] == "press":
            agent.set_state("tray", "full", time + 2.2)
        play(agent, [(time + 4, "lamp", "off"), (time + 6, "tray", "empty")])
    assert chosen[-10:] == ["press"] * 10


def feeding(works, count=60, seed=0):
    lights = starts(count, seed)
    return [(time, "light") for time in lights] + [(time + 2, "food") for time in lights if works]


@pytest.mark.parametrize("count", [40, 1500])
@pytest.mark.parametrize("order", [1, -1])
def test_pooled_episodes_count_alike_however_long_they_are(count, order):
    model = Anticipator()
    with model.pooling():
        for works in [True, True, True, False][::order]:
            model.new_episode()
            play(model, feeding(works, count))
            model.advance(model.now + 10)
    assert find_link(model, "light", "food").probability == pytest.approx(0.75, abs=0.02)


def test_after_pooling_it_follows_a_world_that_changes():
    model = Anticipator()
    with model.pooling():
        play(model, feeding(True))
    play(model, feeding(False, 10))
    model.observe("light", model.now + 30)
    assert model.probability("food", within=3) < 0.2


def test_an_action_that_ends_a_state_is_seen_to_avert_its_effect():
    model, chance, time = Anticipator(), random.Random(5), 0.0
    model.declare(actions=["turn"], rewarded=["bump"])
    model.set_state("wall", "far", time)
    for trial in range(60):
        time += chance.uniform(8, 20)
        model.set_state("wall", "near", time)
        if trial % 4 == 3:
            model.observe("turn", time + 0.2)
            model.set_state("wall", "far", time + 1.0)
        else:
            model.observe("bump", time + chance.uniform(1.6, 2.0))
            model.set_state("wall", "far", time + chance.uniform(3, 6))
    assert ("seq(wall/near,turn)", "missed(bump)") in {(x.cause, x.effect) for x in model.links()}
