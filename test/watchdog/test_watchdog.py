import math
import random
import tracemalloc

import pytest
from hypothesis import given
from hypothesis import strategies as st

from anticip_ros import Anticipator
from anticip_ros.core.events import Event
from anticip_ros.core.links.history import DEPTH
from anticip_ros.core.watchdog import note_resolutions
from anticip_ros.errors import InputError
from anticip_ros.experiments.runs import feed
from anticip_ros.perception.conventions import conventional_variables
from anticip_ros.runtime.recorded import Checker
from anticip_ros.storage.event_log import Episode
from anticip_ros.watchdog import Watchdog
from benchmarks.watchdog import on_generated


def episode(*events):
    ordered = sorted((Event(*event) for event in events), key=lambda event: event.time)
    return Episode("", ordered, ordered[-1].time + 30, start=ordered[0].time - 10)


def trials(count, trial, seed=0):
    """`trial` gives the names and offsets of one trial's events."""
    chance, time, events = random.Random(seed), 0.0, []
    for _ in range(count):
        time += chance.uniform(15, 60)
        events += [(name, time + offset) for name, offset in trial(chance)]
    return episode(*events)


def learned(healthy):
    model = Anticipator()
    model.declare(variables=conventional_variables({name for name, _ in healthy.events}))
    feed(model, healthy.events)
    return model


def checked(model, recording):
    return Checker(Anticipator.from_state(model.state())).alarms_in(recording)


def watched(watchdog, recording):
    watchdog.new_episode()
    alarms = [alarm for event in recording.events for alarm in watchdog.observe(*event)]
    return alarms + watchdog.advance(recording.end)


def feeding(chance):
    return [("light", 0), ("food", chance.gauss(2, 0.05))]


def driving(chance):
    stop = chance.uniform(2, 6)
    commands = [("forward", 0), ("stop", stop)]
    return [(f"cmd_vel/{name}", at) for name, at in commands] + [
        (f"odom/{name}", at + chance.uniform(0.2, 0.3)) for name, at in commands
    ]


def slowly_driving(chance):
    return [(name, at + 0.17 * name.startswith("odom")) for name, at in driving(chance)]


@pytest.fixture(scope="module")
def feeder():
    return learned(trials(60, feeding))


@pytest.fixture(scope="module")
def robot():
    return learned(trials(40, driving))


def kinds(model, *events):
    return [(alarm.kind, alarm.event) for alarm in checked(model, episode(*events))]


def test_healthy_runs_raise_no_alarm(feeder, robot):
    assert checked(feeder, trials(300, feeding, seed=1)) == []
    assert checked(robot, trials(300, driving, seed=1)) == []


def test_a_missing_event_is_reported_within_a_second_with_its_cause(feeder):
    (alarm,) = checked(feeder, episode(("light", 100)))
    assert (alarm.kind, alarm.event, alarm.cause, alarm.cause_time) == (
        "missing",
        "food",
        "light",
        100,
    )
    assert alarm.due == pytest.approx(102, abs=0.05)
    assert alarm.due < alarm.time < alarm.due + 1
    assert 0.95 < alarm.confidence < 1


@pytest.mark.parametrize(("delay", "kind"), [(0.5, "early"), (2.7, "late"), (4.0, "late")])
def test_a_mistimed_event_is_one_alarm(feeder, delay, kind):
    assert kinds(feeder, ("light", 100), ("food", 100 + delay)) == [(kind, "food")]


def test_overlapping_trials_each_get_their_own_effect(feeder):
    lights = [("light", 100), ("light", 101), ("light", 101.5)]
    assert kinds(feeder, *lights, ("food", 102), ("food", 103), ("food", 103.5)) == []
    assert kinds(feeder, *lights, ("food", 102), ("food", 103.5)) == [("missing", "food")]


def test_the_wait_for_the_next_trial_promises_nothing():
    rounds = [(name, 20.0 * n + at) for n in range(60) for name, at in feeding(random.Random(n))]
    assert checked(learned(episode(*rounds)), trials(20, feeding)) == []


def test_an_extra_event_before_the_usual_one_is_not_early(feeder):
    assert kinds(feeder, ("light", 100), ("food", 100.5), ("food", 102)) == []


def test_each_of_two_lone_faults_is_reported(feeder):
    events = trials(30, feeding, seed=1).events
    failing = [event for number, event in enumerate(events) if number not in (21, 41)]
    assert kinds(feeder, *failing) == [("missing", "food")] * 2


def test_a_lasting_fault_never_becomes_normal_and_the_model_is_left_alone(feeder, tmp_path):
    feeder.save(tmp_path / "before")
    assert len(watched(Watchdog(feeder), trials(200, lambda _: [("light", 0)]))) == 200
    feeder.save(tmp_path / "after")
    assert (tmp_path / "before").read_bytes() == (tmp_path / "after").read_bytes()


def test_an_unreliable_link_alarms_only_after_a_run_of_misses():
    def unreliable(chance):
        return feeding(chance)[: 1 + (chance.random() < 0.85)]

    model = learned(trials(200, unreliable))
    assert checked(model, trials(500, unreliable, seed=1)) == []
    assert checked(model, trials(12, lambda _: [("light", 0)]))[0].reason.endswith("in a row")


def test_a_learned_exception_is_no_fault():
    def avoidable(chance):
        return [("light", 0), ("press", 0.7) if chance.random() < 0.3 else ("shock", 2)]

    model = learned(trials(200, avoidable))
    assert kinds(model, ("light", 100), ("press", 100.7)) == []
    assert kinds(model, ("light", 100)) == [("missing", "shock")]


def test_stalled_wheels_miss_the_start_and_not_the_stop(robot):
    commands = [("hum", 90), ("cmd_vel/forward", 100), ("cmd_vel/stop", 104)]
    assert kinds(robot, *commands) == [("missing", "odom/forward")]


def test_a_command_that_is_taken_back_or_already_obeyed_promises_nothing(robot):
    assert kinds(robot, ("cmd_vel/forward", 100), ("cmd_vel/stop", 100.1)) == []
    assert kinds(robot, ("odom/forward", 99), ("cmd_vel/forward", 100)) == []


def test_a_recording_may_begin_in_mid_motion(robot):
    events = [("cmd_vel/forward", 100), ("cmd_vel/stop", 104), ("odom/stop", 104.25)]
    assert kinds(robot, *events) == kinds(robot, *events[:1]) == []
    for start, alarms in (("forward", []), ("stop", ["missing"])):
        watchdog = Watchdog(robot)
        watchdog.observe("cmd_vel/forward", 100)
        watchdog.set_state("odom/speed", start, 100.1)
        assert [alarm.kind for alarm in watchdog.advance(103)] == alarms


def test_a_relay_that_drops_a_command_is_caught_at_once():
    def relaying(chance):
        return [(name.replace("odom", "cmd_out"), at) for name, at in driving(chance)]

    events = [("hum", 90), ("cmd_vel/forward", 100)]
    assert kinds(learned(trials(40, relaying)), *events) == [("missing", "cmd_out/forward")]


def test_a_sensor_that_goes_blind_is_one_alarm_and_misses_nothing(robot):
    watchdog = Watchdog(robot)
    watchdog.set_state("odom/speed", "stop", 99)
    watchdog.observe("cmd_vel/forward", 100)
    watchdog.set_state("odom/speed", "unknown", 100.1)
    assert watchdog.measure("range", 1.5, 110) == []
    (alarm,) = watchdog.observe("cmd_vel/stop", 111) + watchdog.observe("cmd_vel/forward", 112)
    assert (alarm.kind, alarm.reason.partition(",")[0]) == ("silent", "odom/speed has no value")
    assert watchdog.advance(120) == []


def test_a_slightly_slower_body_is_found_over_several_commands(robot):
    assert {alarm.kind for alarm in checked(robot, trials(3, slowly_driving))} == {"late"}


def test_a_silent_sensor_is_an_alarm_unless_that_is_its_way(feeder):
    assert kinds(feeder, ("scan/silent", 5)) == [("silent", "scan/silent")]
    flaky = learned(trials(5, lambda _: [("scan/silent", 0), ("scan/back", 2)]))
    assert kinds(flaky, ("scan/silent", 5), ("scan/back", 7)) == []


def test_a_refresh_keeps_what_is_pending_and_a_new_episode_does_not(feeder):
    watchdog = Watchdog(feeder)
    watchdog.observe("light", 100)
    watchdog.refresh(feeder)
    assert watchdog.advance(102.5) == []
    assert len(watchdog.advance(110)) == 1
    watchdog.observe("light", 200)
    watchdog.new_episode()
    assert watchdog.advance(300) == []


def test_a_refresh_takes_up_new_links_from_as_many_trials_as_it_is_allowed(robot):
    slower, watchdog = trials(5, slowly_driving), Watchdog(Anticipator())
    assert watched(watchdog, slower) == []
    watchdog.refresh(robot, most_events=30)
    assert {alarm.kind for alarm in watched(watchdog, slower)} == {"late"}


def test_a_pair_that_is_kept_outlasts_its_link(feeder):
    watchdog, unfed = Watchdog(feeder), episode(("light", 100))
    watchdog.refresh(Anticipator(), keep=[("light", "food")])
    assert len(watched(watchdog, unfed)) == 1
    watchdog.refresh(Anticipator())
    assert watched(watchdog, unfed) == []


def test_an_accepted_change_becomes_the_norm_in_a_saved_model_too(tmp_path):
    def slow(chance):
        return [("light", 0), ("food", chance.gauss(4, 0.05))]

    model = learned(trials(60, feeding))
    Watchdog(model).accept_change(model, ["food"])
    model.new_episode()
    feed(model, trials(150, slow).events)
    model.save(tmp_path / "model")
    model = Anticipator.load(tmp_path / "model")
    assert checked(model, trials(50, slow, seed=1)) == []
    assert kinds(model, ("light", 100)) == [("missing", "food")]


def test_what_was_not_learned_from_is_no_miss():
    model = learned(trials(60, feeding))
    model.observe("light", model.now + 30)
    model.learning = False
    model.observe("food", model.now + 2)
    model.learning = True
    model.observe("hum", model.now + 30)
    assert kinds(model, ("light", 100)) == [("missing", "food")]


def test_a_rare_link_is_still_watched_once_the_history_has_moved_on():
    model = learned(trials(60, feeding))
    chance = random.Random(0)
    feed(model, [("food", model.now + 900 * n + chance.uniform(9, 500)) for n in range(DEPTH)])
    feed(model, [("light", model.now + 30), ("food", model.now + 32)])
    assert kinds(model, ("light", 100)) == [("missing", "food")]


def test_a_delay_may_differ_by_a_sensors_sampling_period():
    model = learned(trials(60, lambda _: [("light", 0), ("food", 0.2)]))
    assert kinds(model, ("light", 100), ("food", 100.29)) == [("late", "food")]
    note_resolutions(model, {"food": 0.1})
    assert kinds(model, ("light", 100), ("food", 100.29)) == []


@pytest.mark.parametrize(
    ("event", "time"),
    [("food", math.nan), ("food", math.inf), ("food", 1.7e12), ("food", 99), (None, 200)],
)
def test_bad_input_is_refused_and_leaves_what_is_pending(feeder, event, time):
    watchdog = Watchdog(feeder)
    watchdog.observe("light", 100)
    with pytest.raises(InputError):
        watchdog.observe(event, time)
    assert watchdog.observe("food", 102) == watchdog.advance(200) == []


def test_ever_new_names_take_no_memory(feeder):
    watchdog = Watchdog(feeder)
    tracemalloc.start()
    for number in range(5000):
        watchdog.observe(f"id{number}", number)
    kept = tracemalloc.get_traced_memory()[0]
    tracemalloc.stop()
    assert kept < 50_000


NAMES = [f"{topic}/{state}" for topic in ("cmd_vel", "odom") for state in ("forward", "stop")]


@given(st.lists(st.tuples(st.sampled_from(NAMES), st.sampled_from([0, 0.1, 0.25, 0.6, 5]))))
def test_alarms_come_in_order_and_do_not_depend_on_how_often_it_is_asked(robot, steps):
    often, seldom, time, early, late = Watchdog(robot), Watchdog(robot), 0.0, [], []
    often.advance(time), seldom.advance(time)
    for name, gap in [*steps, ("hum", 9)]:
        early += often.advance(time + gap / 2)
        time += gap
        early += often.observe(name, time)
        late += seldom.observe(name, time)
    assert early == late == sorted(late, key=lambda alarm: alarm.time)
    assert all(alarm.cause_time <= alarm.time <= time for alarm in late)


def test_faults_of_generated_robots_are_caught_without_false_alarms():
    score = on_generated(range(200, 202), healthy_seconds=300, cases=1)
    assert [sum(caught) for caught in score.caught.values()] == [2, 2, 2]
    assert max(score.lateness["stalled"] + score.lateness["dead"]) <= 1
    assert score.false_alarms == []
