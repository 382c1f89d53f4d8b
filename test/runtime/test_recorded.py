"""What is learned from robots' recordings, with no config."""

from functools import cache

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from anticip_ros.perception.perception import Perception
from anticip_ros.runtime.recorded import Checker
from anticip_ros.storage.recordings import Span, finished
from benchmarks import robot_links
from benchmarks.generated_robots import TYPES, Robot, messages
from benchmarks.robot_links import links_of, model_of

SECONDS = 70
ROBOT = Robot.draw(5)
OTHER_NAMES = ["donkey/odom", "odom_smoothed", "cmd_echo", "zz", "a", "joy/input"]


@cache
def recording(number, fault=""):
    return list(messages(ROBOT, number, SECONDS, fault, 10))


def episode(sent, names, shift=0.0, name=""):
    perception, observations = Perception(), []
    for topic, time, message in sent:
        observations += perception.observe(names[topic], TYPES[topic], message, time + shift)
    return finished(perception, observations, Span(shift, shift + SECONDS))._replace(name=name)


@cache
def outcome(names=tuple(TYPES), shifts=(0.0, 0.0, 0.0), order=(0, 1, 2)):
    """The links and the alarms for a stall, under the topics' usual names."""
    new = dict(zip(TYPES, names, strict=False))

    def usual(event):
        topic = max((each for each in new if event.startswith(f"{new[each]}/")), key=len)
        return topic + event.removeprefix(new[topic])

    model = model_of(episode(recording(n), new, shifts[n], f"bag{n}") for n in order)
    links = {
        (usual(link.cause), usual(link.effect)): (link.delay, link.probability, link.trials)
        for link in model.links()
    }
    alarms = Checker(model).alarms_in(episode(recording(3, "stalled_wheels"), new))
    return links, [(usual(alarm.event), alarm.kind, alarm.time) for alarm in alarms]


def test_each_command_brings_its_own_motion_and_a_stall_is_caught():
    links, alarms = outcome()
    assert {(f"cmd_vel/{name}", f"odom/{name}") for name in robot_links.MOTIONS} == links.keys()
    assert alarms and all(kind == "missing" and time > 10 for _, kind, time in alarms)


@settings(max_examples=6)
@given(st.permutations(OTHER_NAMES))
def test_renaming_every_topic_changes_only_names(names):
    assert outcome(names=tuple(names)) == outcome()


@settings(max_examples=6)
@given(st.tuples(*[st.floats(-1e6, 2e9)] * 3))
def test_shifting_the_clocks_changes_only_times(shifts):
    (links, alarms), (usual_links, usual_alarms) = outcome(shifts=shifts), outcome()
    # A float that counts from 1970 is good to a quarter of a microsecond.
    assert links == {pair: pytest.approx(each, abs=0.002) for pair, each in usual_links.items()}
    assert alarms == [(*rest, pytest.approx(time, abs=0.002)) for *rest, time in usual_alarms]


@given(st.permutations(range(3)))
def test_the_order_of_the_bags_changes_nothing(order):
    assert outcome(order=tuple(order)) == outcome()


def test_two_healthy_runs_share_their_links():
    assert robot_links.shared_links(2) >= 0.9


@pytest.mark.parametrize(
    ("robot", "drive_delay", "turn_delay"), [("neato", 0.46, 0.43), ("pi_mouse", 0.08, 0.11)]
)
def test_a_real_robots_commands_bring_their_own_motions(
    shared_data, robot, drive_delay, turn_delay
):
    model = robot_links.model_of_folder(shared_data / "real_robots" / robot)
    links = links_of(model)
    for name, delay in (("forward", drive_delay), ("left", turn_delay), ("right", turn_delay)):
        link = links[f"cmd_vel/{name}", f"odom/{name}"]
        assert link.probability > 0.8 and link.delay == pytest.approx(delay, abs=0.15)
    for cause, effect in links:
        assert "odom" not in effect or cause == effect.replace("odom", "cmd_vel")
    assert model.calibration() and robot_links.calibration_error(model) < 0.05
