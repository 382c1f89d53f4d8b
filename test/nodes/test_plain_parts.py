"""The parts of the nodes that can be tested with no node running."""

import math

import pytest
from hypothesis import given
from hypothesis import strategies as st

pytest.importorskip("rclpy")

from nav_msgs.msg import Odometry
from rclpy.serialization import deserialize_message, serialize_message
from rclpy.validate_topic_name import validate_topic_name
from sensor_msgs.msg import Imu

from anticip_ros import Anticipator, InputError
from anticip_ros.core.events import Event
from anticip_ros.core.results import Expectation
from anticip_ros.core.variables import Declaration, State, Variable
from anticip_ros.nodes import messages
from anticip_ros.nodes.decoding import LazyImu, LazyOdometry
from anticip_ros.nodes.interfaces import build_message
from anticip_ros.runtime import rate_limiter
from anticip_ros.runtime.deciding import Decider
from anticip_ros.runtime.pipeline import Pipeline
from anticip_ros.runtime.reorder_buffer import BREAK, ReorderBuffer
from anticip_ros.runtime.reports import (
    Acting,
    Decided,
    Events,
    Expectations,
    Inputs,
    Observations,
    Sensors,
    States,
)
from anticip_ros.storage.acting_config import ActingConfig, Action, Step, Velocity


@pytest.mark.parametrize(
    ("topic", "report"),
    [
        (messages.EVENTS, Events("camera", 1.7e9, (Event("a b", 1.7e9 - 0.1234567),))),
        (messages.EXPECTATIONS, Expectations(8.0, (Expectation("b", "a", 0.9, 9, 10, 11, 7),))),
        (messages.DECISIONS, Decided(1.7e9 + 0.1234567, "turn", 0.5, "because", advice=True)),
        (messages.DECISIONS, Decided(3.0)),
        (messages.STATES, States(3.0, {"odom/speed": "forward", "a b": "unknown"})),
        (
            messages.OBSERVATIONS,
            Observations(
                3.0,
                (
                    Declaration("a", 1.0, Variable("a", "state", values=("x",), events=("a/x",))),
                    State("a", 1.0, "x"),
                    Event("b", 2.5),
                ),
                {"scan:range": ([1.0, 1.1], [0.5, math.inf])},
            ),
        ),
        (
            messages.INPUTS,
            Inputs(3.0, ("scan", "odom"), ("joy_vel",), "a", "b", ("c d",), (), ("e",)),
        ),
        (messages.SENSORS, Sensors(3.0, {"scan": 0.55}, {"name": 0.1, "a b": 0.2})),
        (messages.ACTING, Acting(3.0, True, False, "a b", "why", 2.5, 7, ("dock", "c d"))),
    ],
)
def test_a_report_survives_the_wire(topic, report):
    message = topic.write(report)
    assert topic.read(deserialize_message(serialize_message(message), type(message))) == report


@given(st.text(max_size=60))
def test_any_event_has_a_legal_topic(event):
    assert validate_topic_name(messages.expected_topic(event))


@given(st.text("abc_", max_size=20), st.lists(st.floats(-1e6, 1e6), min_size=3, max_size=3))
def test_a_lazy_imu_reads_as_the_whole_message(frame, values):
    imu = Imu()
    imu.header.frame_id = frame
    imu.linear_acceleration.x, imu.linear_acceleration.z, imu.angular_velocity.y = values
    lazy = LazyImu(serialize_message(imu), Imu)
    assert [
        lazy.linear_acceleration.x,
        lazy.linear_acceleration.z,
        lazy.angular_velocity.y,
    ] == values
    assert lazy.header == imu.header


@given(st.text("abc_", max_size=20), st.text("abc_", max_size=20))
def test_a_lazy_odometry_reads_as_the_whole_message(frame, child_frame):
    odometry = Odometry(child_frame_id=child_frame)
    odometry.header.frame_id, odometry.pose.pose.position.x = frame, 1.0
    odometry.twist.twist.linear.x, odometry.twist.twist.angular.z = 2.0, 3.0
    odometry.twist.covariance[35] = 4.0
    lazy = LazyOdometry(serialize_message(odometry), Odometry)
    twist = lazy.twist.twist
    read = lazy.pose.pose.position.x, twist.linear.x, twist.angular.z, lazy.twist.covariance[35]
    assert read == (1, 2, 3, 4)


def test_a_lazy_imu_that_is_cut_short_is_a_bad_message():
    with pytest.raises(ValueError, match="decoded"):
        _ = LazyImu(serialize_message(Imu())[:100], Imu).linear_acceleration


def test_a_message_is_built_with_arrays_and_nested_messages():
    fields = {"status": [{"level": 2, "values": [{"key": "k"}]}], "header": {"frame_id": "map"}}
    message = build_message("diagnostic_msgs/msg/DiagnosticArray", fields)
    assert (message.status[0].level, message.status[0].values[0].key) == (b"\x02", "k")
    imu = build_message("sensor_msgs/msg/Imu", {"orientation_covariance": list(range(9))})
    assert imu.orientation_covariance[8] == 8.0
    with pytest.raises(InputError, match="does not fit"):
        build_message("sensor_msgs/msg/Imu", {"orientation_covariance": [1]})


@given(st.lists(st.tuples(st.floats(0, 1), st.floats(-20, 20) | st.just(math.nan))))
def test_events_come_out_in_order_or_are_counted_whatever_their_stamps(arrivals):
    buffer, now, released = ReorderBuffer(), 100.0, []
    for pause, error in arrivals:
        now += pause
        buffer.add(Event("a", now + error), now)
        released += buffer.release(now)
    times = [event.time for event in released + buffer.release_all()]
    assert times == sorted(times) and len(times) + buffer.dropped.total() == len(arrivals)


def test_a_source_that_falls_silent_ends_the_episode_and_stops_holding_others_up():
    buffer = ReorderBuffer()
    buffer.take(Events("perception", 10.0), now=10.0)
    buffer.add(Event("injected", 10.5), now=10.5)
    assert not list(buffer.release(11.0))
    assert [event.name for event in buffer.release(13.0)] == [BREAK, "injected"]


def test_a_backlog_sheds_others_events_before_the_robots_own():
    door = rate_limiter.RateLimiter(
        range(rate_limiter.MAX_BACKLOG), known=["chatter"], reserved=["bump"]
    )
    assert door.admits("bump") and not door.admits("chatter") and door.shed.total() == 1


def test_refused_events_take_no_room_from_later_names():
    buffer = ReorderBuffer()
    door = rate_limiter.RateLimiter(buffer, known=[], reserved=[])
    for number in range(rate_limiter.MAX_OPEN_TYPES):
        assert not buffer.add(Event(f"name{number}", math.nan), 1.0, door.admits)
    assert buffer.add(Event("sound", 1.0), 1.0, door.admits)


def test_a_teleoperated_turn_counts_as_the_action_and_the_echo_of_our_own_does_not():
    turn = Action((Step(Velocity(angular=1.0), 1.0),), taught_by=("cmd_vel/left",))
    config, model = ActingConfig(actions={"turn": turn}), Anticipator()
    model.setup.taught = config.taught
    decider, pipeline = Decider(None, config), Pipeline(model)
    pipeline.take(Event("cmd_vel/left", 5.0))
    decider.hear(Acting(9.0, armed=True, doing="turn"), now=9.0)
    pipeline.echoes_until = decider.echoes_until
    pipeline.take(Event("cmd_vel/left", 9.01)), pipeline.take(Event("b", 9.1))
    assert model.counts == {"turn": 1, "b": 1}
