import random

import pytest

from anticip_ros import Anticipator
from anticip_ros.core.events import Event
from anticip_ros.core.watchdog import Watchdog, alarms_in, calibrate
from anticip_ros.errors import InputError
from anticip_ros.storage.event_log import Episode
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


def learned(healthy, calibrated=True):
    model = Anticipator()
    for event in healthy.events:
        model.observe(*event)
    if calibrated:
        calibrate(model, [healthy])
    return model


def feeding(chance):
    return [("light", 0), ("food", chance.gauss(2, 0.05))]


def driving(chance):
    stop = chance.uniform(2, 6)
    commands = [("forward", 0), ("stop", stop)]
    return [(f"cmd_vel/{name}", at) for name, at in commands] + [
        (f"odom/{name}", at + chance.uniform(0.2, 0.3)) for name, at in commands
    ]


@pytest.fixture(scope="module", params=[True, False], ids=["calibrated", "links only"])
def feeder(request):
    return learned(trials(60, feeding), request.param)


@pytest.fixture(scope="module", params=[True, False], ids=["calibrated", "links only"])
def robot(request):
    return learned(trials(40, driving), request.param)


def kinds(model, *events):
    return [(alarm.kind, alarm.event) for alarm in alarms_in(model, episode(*events))]


def test_healthy_runs_raise_no_alarm(feeder, robot):
    assert alarms_in(feeder, trials(300, feeding, seed=1)) == []
    assert alarms_in(robot, trials(300, driving, seed=1)) == []


def test_a_missing_event_is_reported_within_a_second_with_its_cause(feeder):
    (alarm,) = alarms_in(feeder, episode(("light", 100)))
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
    assert alarms_in(learned(episode(*rounds)), trials(20, feeding)) == []


def test_an_extra_event_before_the_usual_one_is_not_early(feeder):
    assert kinds(feeder, ("light", 100), ("food", 100.5), ("food", 102)) == []


def test_a_lasting_fault_never_becomes_normal_and_the_model_is_left_alone(feeder, tmp_path):
    feeder.save(tmp_path / "before")
    assert len(alarms_in(feeder, trials(200, lambda _: [("light", 0)]))) == 200
    feeder.save(tmp_path / "after")
    assert (tmp_path / "before").read_bytes() == (tmp_path / "after").read_bytes()


def test_an_unreliable_link_alarms_only_after_a_run_of_misses():
    def unreliable(chance):
        return feeding(chance)[: 1 + (chance.random() < 0.85)]

    model = learned(trials(200, unreliable))
    assert alarms_in(model, trials(500, unreliable, seed=1)) == []
    assert alarms_in(model, trials(12, lambda _: [("light", 0)]))[0].reason.endswith("in a row")


def test_a_learned_exception_is_no_fault():
    def avoidable(chance):
        return [("light", 0), ("press", 0.7) if chance.random() < 0.3 else ("shock", 2)]

    model = learned(trials(200, avoidable))
    assert kinds(model, ("light", 100), ("press", 100.7)) == []
    assert kinds(model, ("light", 100)) == [("missing", "shock")]


def test_stalled_wheels_miss_the_start_and_not_the_stop(robot):
    commands = [("cmd_vel/forward", 100), ("cmd_vel/stop", 104)]
    assert kinds(robot, *commands) == [("missing", "odom/forward")]


def test_a_command_that_is_taken_back_or_already_obeyed_promises_nothing(robot):
    assert kinds(robot, ("cmd_vel/forward", 100), ("cmd_vel/stop", 100.1)) == []
    assert kinds(robot, ("odom/forward", 99), ("cmd_vel/forward", 100)) == []


def test_a_recording_may_begin_in_mid_motion(robot):
    events = [("cmd_vel/forward", 100), ("cmd_vel/stop", 104), ("odom/stop", 104.25)]
    assert alarms_in(robot, episode(*events)._replace(start=100)) == []
    assert kinds(robot, *events) == [("missing", "odom/forward")]


def test_a_slightly_slower_body_is_found_over_several_commands(robot):
    def slower(chance):
        return [(name, at + 0.17 * name.startswith("odom")) for name, at in driving(chance)]

    assert {alarm.kind for alarm in alarms_in(robot, trials(3, slower))} == {"late"}


def test_a_silent_sensor_is_an_alarm_unless_that_is_its_way(feeder):
    assert kinds(feeder, ("scan/silent", 5)) == [("silent", "scan/silent")]
    flaky = learned(trials(5, lambda _: [("scan/silent", 0), ("scan/back", 2)]))
    assert kinds(flaky, ("scan/silent", 5), ("scan/back", 7)) == []


def test_a_refresh_keeps_what_is_pending_and_a_new_episode_does_not(feeder):
    watchdog = Watchdog(feeder)
    watchdog.observe("light", 100)
    watchdog.refresh(feeder)
    assert watchdog.advance(watchdog.due) == []
    assert len(watchdog.advance(110)) == 1
    watchdog.observe("light", 200)
    watchdog.new_episode()
    assert watchdog.advance(300) == []


def test_damaged_records_are_named():
    model = Anticipator()
    model.metadata["watchdog"] = [["a", "b", "", 1]]
    with pytest.raises(InputError, match="damaged"):
        Watchdog(model)


def test_faults_of_generated_robots_are_caught_without_false_alarms():
    score = on_generated(range(200, 202), healthy_seconds=300, cases=1)
    assert [sum(caught) for caught in score.caught.values()] == [2, 2, 2]
    assert max(score.lateness["stalled"] + score.lateness["dead"]) <= 1
    assert score.false_alarms == []
