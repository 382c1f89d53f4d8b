"""What is sent for each kind of action, and what is learned from it."""

import time

import pytest

pytest.importorskip("rclpy")

from diagnostic_msgs.msg import DiagnosticArray
from geometry_msgs.msg import PointStamped, Twist, TwistStamped
from ros_support import light_model, scan, wait_for
from std_msgs.msg import Bool, String
from std_srvs.srv import SetBool, Trigger

from anticip_ros import Anticipator
from anticip_ros.nodes import messages
from anticip_ros.runtime.reports import Decided

PATIENT = """
safety: {node_timeout: 30, clock_timeout: 30, sensors: {}}
perception: {automatic: false}
"""
ACTIONS = """
actions:
  dash: {velocity: {linear: 4.0, angular: 1.0}, duration: 0.4}
  point:
    publish: {topic: target, type: geometry_msgs/PointStamped, message: {point: {x: 2}}}
    duration: 0.1
  dock: {call: {service: dock}, duration: 5}
  lamp: {call: {service: lamp, data: true}, duration: 1}
limits: {linear: 0.2}
"""


class Commander:
    """Speaks for the anticipation node, so that a test can choose the action."""

    def __init__(self, ros, config):
        self.events, self._acting = ros.events(), ros.reports(messages.ACTING)
        alive = ros.stream(
            messages.DECISIONS.name,
            lambda: messages.write_decision(Decided(time.time())),
            kind=DiagnosticArray,
        )
        self._decisions = alive.publisher
        self.program = ros.start("perception", "action", config=config + PATIENT, armed=True)

    @property
    def state(self):
        return wait_for(lambda: self._acting)[-1].value

    def send(self, decided):
        self._decisions.publish(messages.write_decision(decided))

    def decide(self, action, available=True, age=0.0):
        wait_for(lambda: self.state.ready and (action in self.state.unavailable) != available)
        decided = Decided(time.time() - age, action)
        self.send(decided)
        wait_for(lambda: self.state.answered == decided.time and not self.state.doing)


@pytest.mark.parametrize("kind", [Twist, TwistStamped])
def test_a_velocity_has_the_bases_type_keeps_the_limits_and_ends_in_zeros(ros, kind):
    heard = ros.record("cmd_vel", kind, lambda message: (message, time.time()))
    commander = Commander(ros, ACTIONS)
    commander.decide("dash")

    def sent():
        twists = [getattr(message, "twist", message) for _, (message, _) in heard]
        return [(twist.linear.x, twist.angular.z) for twist in twists]

    wait_for(lambda: sent()[-3:] == [(0, 0)] * 3 and commander.events() == ["dash"])
    assert set(sent()[:-3]) == {(0.2, 0.05)} and len(sent()) <= 3 + 9
    if kind is TwistStamped:
        stamps = [(messages.from_stamp(each.header.stamp), at) for _, (each, at) in heard]
        assert all(0 <= at - stamp < 5 for stamp, at in stamps)
        assert len({stamp for stamp, _ in stamps}) == len(stamps)


def test_a_base_of_another_type_than_the_config_says_is_named(ros):
    heard = ros.record("cmd_vel", Twist)
    commander = Commander(ros, ACTIONS + "base: {type: TwistStamped}\n")
    wait_for(lambda: "want Twist. Check base.type" in commander.state.reason)
    assert not heard


def test_messages_and_calls_become_events_only_if_they_were_carried_out(ros):
    ros.record("cmd_vel", Twist)
    commander = Commander(ros, ACTIONS)
    for unheard in ("point", "dock"):
        commander.decide(unheard, available=False)
    commander.decide("dash", age=60)
    commander.decide("unknown")
    commander.send(Decided(time.time(), "dash", advice=True))

    requests = []

    def serve(request, response):
        requests.append(request)
        response.success = isinstance(request, SetBool.Request)
        return response

    ros.node.create_service(Trigger, "dock", serve)
    ros.node.create_service(SetBool, "lamp", serve)
    targets = ros.record("target", PointStamped)
    for action in ("dock", "lamp", "point"):
        commander.decide(action)
    assert wait_for(lambda: targets)[0].value.point.x == 2 and targets[0].value.header.stamp.sec
    assert len(requests) == 2 and requests[1].data is True
    wait_for(lambda: "point" in commander.events())
    assert commander.events() == ["lamp", "point"]


def test_what_a_stop_kept_from_happening_does_not_count_as_missed(ros, tmp_path):
    light_model(tmp_path / "model")
    speeds, events = ros.record("cmd_vel", Twist), ros.events()
    expected = ros.reports(messages.EXPECTATIONS)
    clock = ros.clock(speed=1e-3)
    config = "cruise: {linear: 0.1}\n" + PATIENT
    ros.start(config=config, model=tmp_path / "model", armed=True, use_sim_time=True)
    wait_for(lambda: speeds and expected)
    ros.inject("light")
    wait_for(lambda: expected[-1].value.expectations)
    ros.call("anticip/arm", False)
    clock.offset += 10
    wait_for(lambda: expected[-1].value.time > 110)
    ros.inject("end")
    wait_for(lambda: "end" in events())
    assert events() == ["light", "end"]


def test_a_reflex_interrupts_an_action_and_gives_way_to_the_cruise(ros):
    speeds = ros.record("cmd_vel", Twist, lambda twist: twist.linear.x)
    bumper = ros.stream("bumper", Bool(data=False))
    commander = Commander(
        ros,
        """
events: {bump: {topic: bumper, field: data, release_after: 60}}  # Even a first `true` is a bump.
actions: {creep: {velocity: {linear: 0.05}, duration: 60}}
cruise: {linear: 0.1}
reflexes:
  bump:
    steps: [{velocity: {linear: -0.1}, duration: 1.5}, {velocity: {linear: -0.2}, duration: 0.5}]
""",
    )
    wait_for(lambda: commander.state.ready and speeds)
    commander.send(Decided(time.time(), "creep"))
    wait_for(lambda: speeds[-1].value == 0.05)
    bumper.message = Bool(data=True)
    wait_for(lambda: speeds[-1].value < 0)
    bumper.message = Bool(data=False)
    wait_for(lambda: speeds[-1].value == 0.1)
    values = [speed for _, speed in speeds]
    changes = [now for before, now in zip([None, *values], values, strict=False) if now != before]
    assert changes == [0.1, 0.05, -0.1, -0.2, 0.1]


def test_an_action_node_that_knows_more_actions_does_not_end_the_anticipation_node(ros):
    known = (
        PATIENT + "rewards: {food: 1}\nactions:\n  turn: {velocity: {angular: 1}, duration: 1}\n"
    )
    turns = ros.record("cmd_vel", Twist)
    ros.start("perception", "anticipation", config=known)
    ros.start("action", config=known + "  dock: {call: {service: dock}}", armed=True)
    ros.stream("anticip/inject", String(data="cue"), rate=1)
    wait_for(lambda: turns)


@pytest.mark.parametrize(
    ("message", "complaint"),
    [
        ("type: no_msgs/Thing", "not installed"),
        ("type: std_msgs/Bool, message: {dat: true}", "Did you mean 'data'"),
        ("type: std_msgs/UInt8, message: {data: 256}", "uint8"),
    ],
)
def test_a_message_that_does_not_fit_its_type_is_refused_with_its_line(ros, message, complaint):
    program = ros.start("action", config=f"actions:\n  a: {{publish: {{topic: t, {message}}}}}")
    assert program.wait() == 2
    assert complaint in program.output and "line 2" in program.output


def test_the_whole_loop_tries_actions_when_armed_and_only_advises_before(ros, tmp_path):
    config = """
events: {near: {topic: scan, signal: range, below: 0.5}}
actions: {turn: {velocity: {angular: 0.5}, duration: 0.3, taught_by: teleop_turn}}
rewards: {food: 1}
injected: [food]
"""
    turns = ros.record("cmd_vel", Twist, lambda twist: twist.angular.z)
    ros.clock(speed=5.0)
    ros.stream(
        "scan", lambda: scan(0.3 if time.monotonic() % 1 < 0.5 else 3.0), kind=type(scan(1.0))
    )
    decisions, events = ros.reports(messages.DECISIONS), ros.events()
    model = tmp_path / "model"
    program = ros.start(config=config + PATIENT, model=model, use_sim_time=True)
    advice = wait_for(lambda: [each for _, each in decisions if each.action])[0]
    assert advice.advice and advice.action == "turn" and advice.reason
    assert ros.call("anticip/save").success
    assert not turns and "turn" not in Anticipator.load(model).counts

    ros.call("anticip/arm", True)
    wait_for(lambda: "turn" in events() and turns)
    ros.call("anticip/arm", False)
    assert program.stop() == 0
    assert turns[0].value == 0.5
    wait_for(lambda: Anticipator.load(model).counts["turn"] == events().count("turn"))
