import math
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from anticip_ros import InputError
from anticip_ros.storage.acting_config import Call, Limits, Publish, Step, Velocity
from anticip_ros.storage.config import load_config, parse_config
from anticip_ros.storage.settings import parse_settings

SHIPPED = sorted((Path(__file__).parents[2] / "config").glob("*.yaml"))
NEAR = "events: {near: {topic: scan, signal: range, below: 0.5, ends: clear}}"
STOP = "{velocity: {}, duration: 1}"


def acting(text):
    return parse_config(parse_settings(text)).acting


def test_each_kind_of_action_is_read():
    config = acting(
        """
actions:
  turn: {velocity: {angular: 1e-1}, duration: 2, taught_by: cmd_vel/left}
  on: {call: {service: /lamp, data: yes}}
  greet:
    steps:
      - {publish: {topic: say, type: std_msgs/String, message: {data: "no"}}, duration: 1}
      - {velocity: {}, duration: 0.25}
explore: [turn]
"""
    )
    assert config.actions["turn"].steps == (Step(Velocity(angular=0.1), 2),)
    assert config.actions["on"].steps[0].command == Call("lamp", True)
    greeting = Publish("say", "std_msgs/msg/String", {"data": "no"})
    assert config.actions["greet"].steps[0].command == greeting
    assert config.durations == {"turn": 2, "on": 0.5, "greet": 1.25}
    assert config.taught == {"cmd_vel/left": "turn"} and config.explore == ["turn"]


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        ("actions: {a: {velocity: {linear: 1}}}", "needs a `duration`"),
        ("actions: {a: {velocity: {linear: .nan}, duration: 1}}", "expected a number"),
        ("actions: {a: {velocity: {x: 1}, duration: 1}}", "angular, lateral, linear"),
        ("actions: {a: {duration: 1}}", "exactly one of"),
        ("actions: {a: {steps: []}}", "no steps"),
        ("actions: {a: {publish: {topic: cmd_vel, type: geometry_msgs/Twist}}}", "no limit"),
        ("actions: {a: {call: {service: my service}}}", "no ROS name"),
        ("actions: {missed(a): {call: {service: s}}}", "Rename"),
        ("actions: {a: &a {call: {service: s}, taught_by: e}, b: *a}", "already teaches"),
        ("explore: [jump]", "unknown action 'jump'"),
        ("limits: {linear: 0}", "above 0"),
        ("base: {type: twist}", "Did you mean 'Twist'"),
        ("safety: {sensors: {scan: -1}}", "above 0"),
        ("safety: {yield_to: [/cmd_vel]}", "our own output"),
        (f"reflexes: {{nera: {STOP}}}\n{NEAR}", "Did you mean 'near'? Choose from: clear, near."),
        (f"rewards: {{nera: -1}}\n{NEAR}", "list it under `injected`"),
        (f"rewards: {{missed(nera): -1}}\n{NEAR}", "unknown event 'nera'"),
    ],
)
def test_a_mistake_is_refused_with_its_line(text, complaint):
    with pytest.raises(InputError, match="line 2") as refusal:
        acting("\n" + text)
    assert complaint in str(refusal.value)


def test_a_reward_may_be_for_any_event_that_can_come():
    config = acting(
        f"""
events: {{mode: {{topic: mode, change: value}}, lamp: {{topic: lamp}}}}
actions: {{wait: {STOP}}}
injected: [food]
rewards: {{mode/docked: 1, wait: -1, food: 1, missed(food): -1, "seq(lamp,wait)": 1}}
"""
    )
    assert len(config.rewards) == 5


@given(*[st.floats(-100, 100)] * 3, *[st.floats(0.001, 10)] * 2)
def test_no_velocity_gets_past_the_limits(linear, lateral, angular, most_linear, most_angular):
    limited = Limits(most_linear, most_angular).applied_to(Velocity(linear, lateral, angular))
    assert abs(limited.linear) <= most_linear and abs(limited.angular) <= most_angular
    assert math.hypot(limited.linear, limited.lateral) <= most_linear * (1 + 1e-12)
    assert limited.linear * angular == pytest.approx(limited.angular * linear)


@pytest.mark.parametrize("path", SHIPPED, ids=lambda path: path.name)
def test_a_shipped_config_rewards_events_that_exist_and_keeps_its_own_limits(path):
    config = load_config(path)
    events = (name for rule in config.perception.rules for name in rule.new_detector().events)
    known = {*events, *config.acting.actions}
    assert {*config.acting.rewards, *config.acting.reflexes} <= known
    assert all(config.acting.limits.applied_to(each) == each for each in config.acting.commands)
