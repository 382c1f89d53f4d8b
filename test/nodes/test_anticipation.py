"""Learning, expecting and watching, on a clock that the test moves."""

import math
import random
import time

import pytest

pytest.importorskip("rclpy")

from diagnostic_msgs.msg import DiagnosticArray
from rcl_interfaces.msg import ParameterType
from rcl_interfaces.srv import DescribeParameters, ListParameters
from ros_support import light_model, scan, wait_for
from rosgraph_msgs.msg import Clock
from std_msgs.msg import Float32
from visualization_msgs.msg import MarkerArray

from anticip_ros import Anticipator
from anticip_ros.core.events import Event
from anticip_ros.nodes import messages
from anticip_ros.runtime.reports import Events
from anticip_ros.storage.checkpoint import perception_of

SHOW_STATES = """
import sys
from anticip_ros.nodes import anticipation, main
def show(node):
    world = node.model.world
    topic = world.meaning("near").variable.topic
    print(f"near holds: {world.holds('near')}, on {topic}", flush=True)
anticipation.AnticipationNode.publish_health = show
sys.exit(main.anticipation())
"""


class Chamber:
    """An anticipation node on a clock that stands still until the test moves it."""

    def __init__(self, ros, **parameters):
        self.ros, self.now, self.model = ros, 0.0, ros.folder / "model"
        self.events, self.health = ros.events(), ros.health()
        self.expectations = ros.reports(messages.EXPECTATIONS)
        self.program = ros.start("anticipation", model=self.model, use_sim_time=True, **parameters)
        self._clock = ros.publisher("/clock", Clock)

    def go_to(self, moment):
        def arrived():
            self._clock.publish(Clock(clock=messages.to_stamp(moment)))
            return self.expectations and abs(self.expectations[-1].value.time - moment) < 1e-6

        self.now = moment
        wait_for(arrived, f"the clock to reach {moment}")

    def event(self, name, after):
        self.go_to(self.now + after)
        seen = self.events().count(name)
        self.ros.inject(name)
        wait_for(lambda: self.events().count(name) > seen)

    def trials(self, count, food=True):
        pauses = random.Random(self.now)
        for _ in range(count):
            self.event("light", pauses.uniform(10, 40))
            if food:
                self.event("food", pauses.gauss(2.0, 0.05))

    def saved(self):
        assert self.ros.call("anticip/save").success
        return Anticipator.load(self.model)

    def level(self, line):
        return self.health(line).level


def light_to_food(model):
    return next(link for link in model.links() if (link.cause, link.effect) == ("light", "food"))


def test_it_learns_from_injected_events_and_publishes_what_it_expects(ros):
    chamber = Chamber(ros)
    chances = ros.record("anticip/expected/food", Float32, lambda message: message.data)
    markers = ros.record("anticip/markers", MarkerArray, lambda array: array.markers)
    chamber.trials(25)
    wait_for(lambda: chances and chances[-1].value < 0.1)
    chamber.event("light", 20)
    (food,) = wait_for(
        lambda: [
            each for each in chamber.expectations[-1].value.expectations if each.event == "food"
        ]
    )
    assert food.cause == "light" and food.probability > 0.8
    assert food.earliest < food.due == pytest.approx(chamber.now + 2, abs=0.1)
    wait_for(lambda: chances[-1].value == pytest.approx(food.probability))
    wait_for(lambda: any(each.text.startswith("food in 2.0 s") for each in markers[-1].value))
    chamber.go_to(chamber.now + 10)
    wait_for(lambda: "missed(food)" in chamber.events())


def test_a_fault_raises_an_alarm_and_is_not_learned_until_it_is_accepted(ros):
    before = light_to_food(light_model(ros.folder / "model"))
    chamber = Chamber(ros)
    chamber.trials(30, food=False)
    wait_for(
        lambda: chamber.level("expected food") == "error" and chamber.level("learning") == "warn"
    )
    assert "light" in chamber.health("expected food").text
    assert light_to_food(chamber.saved()).probability > 0.9 * before.probability

    assert "new normal" in ros.call("anticip/learn", True).message
    chamber.trials(30, food=False)
    after = chamber.saved()
    after.observe("light", after.now + 20)
    assert after.probability("food", within=3) < 0.5


def test_an_alarm_ends_when_the_robot_is_well_again(ros):
    light_model(ros.folder / "model")
    chamber = Chamber(ros)
    chamber.trials(3, food=False)
    wait_for(lambda: chamber.level("learning") == "warn")
    chamber.trials(5)
    wait_for(lambda: chamber.level("watchdog") == chamber.level("learning") == "ok")
    assert chamber.level("expected food") == "ok"


def test_nothing_starts_before_the_clock_and_nothing_is_missed_while_it_stands(ros):
    light_model(ros.folder / "model")
    chamber = Chamber(ros)
    ros.publisher("/clock", Clock).publish(Clock())
    ros.inject("light")
    wait_for(lambda: chamber.level("events") == "warn")
    wait_for(lambda: "nothing has come on /clock" in chamber.health("clock").text)
    chamber.event("light", 1.7e9)
    wait_for(lambda: "stands still" in chamber.health("clock").text)
    assert chamber.events() == ["light"] and chamber.expectations[-1].value.expectations


@pytest.mark.parametrize("jump", [True, False], ids=["jump", "service"])
def test_a_new_episode_drops_what_is_pending_and_keeps_the_model(ros, jump):
    before = light_to_food(light_model(ros.folder / "model"))
    chamber = Chamber(ros)
    chamber.event("light", 500)
    if jump:
        chamber.go_to(3)
        late = Events("camera", 500.0, (Event("old", 500.0),))
        ros.publisher(messages.EVENTS.name, DiagnosticArray).publish(messages.write_events(late))
        wait_for(lambda: chamber.level("events") == "warn")
    else:
        assert ros.call("anticip/new_episode").success
    wait_for(lambda: not chamber.expectations[-1].value.expectations)
    chamber.go_to(chamber.now + 10)
    model = chamber.saved()
    assert "missed(food)" not in chamber.events() and "old" not in model.counts
    assert light_to_food(model).probability == pytest.approx(before.probability, abs=0.01)


def test_two_clocks_give_one_warning_and_no_endless_resets(ros):
    program = ros.start(use_sim_time=True)
    health = ros.health()
    ros.clock(start=100.0), ros.clock(start=900.0)
    wait_for(lambda: "two publishers" in health("clock").text)
    resets = program.output.count("has jumped")
    time.sleep(2.5)
    assert program.output.count("has jumped") == resets <= 6
    assert program.output.count("two publishers") == 1
    assert ros.node.count_subscribers("/clock") == 1  # For all three nodes.


def test_a_flood_of_new_names_is_shed_and_reported(ros):
    health = ros.health()
    ros.start(model=ros.folder / "model")
    for name in ["", "missed(x)", "x" * 1000, *(f"name{number}" for number in range(1500))]:
        ros.inject(name)
    wait_for(lambda: "new names" in health("events").text)
    assert health("events").level == "warn"
    assert ros.call("anticip/save").success
    assert len(Anticipator.load(ros.folder / "model").counts) <= 500


def test_times_that_are_not_of_the_clock_are_reported_and_leave_the_model_as_it_was(ros):
    light_model(ros.folder / "model")
    chamber = Chamber(ros)
    chamber.go_to(100)
    before = chamber.saved()
    events = tuple(Event("light", each) for each in (math.nan, math.inf, -math.inf, 1e300, 500.0))
    message = messages.write_events(Events("camera", 2e9, events))
    ros.publisher(messages.EVENTS.name, DiagnosticArray).publish(message)
    wait_for(
        lambda: chamber.health("events") and ("dropped", "5") in chamber.health("events").values
    )
    after = chamber.saved()
    assert (after.now, after.counts, after.links()) == (100, before.counts, before.links())


def test_a_sensor_that_was_steady_is_missed_in_the_next_run_until_that_is_accepted(ros):
    model, health = ros.folder / "model", ros.health()
    config = "events: {near: {topic: scan, signal: range, below: 0.5}}"
    clock, lidar = ros.clock(speed=1e-3), ros.stream("scan", scan(3.0), rate=100)
    sensors = ros.reports(messages.SENSORS)
    program = ros.start(model=model, config=config, use_sim_time=True)
    wait_for(lidar.publisher.get_subscription_count)

    def pass_time_until(condition):
        def step():
            clock.offset += 0.01
            return condition()

        wait_for(step)

    pass_time_until(lambda: sensors and sensors[-1].value.steady)
    assert program.stop() == 0
    assert list(perception_of(Anticipator.load(model)).steady) == ["scan"]
    assert sensors[-1].value.resolutions["near"] > 0

    lidar.message = None
    program = ros.start(model=model, use_sim_time=True)
    pass_time_until(lambda: health("expected scan/silent").level == "error")
    assert ros.call("anticip/learn", True).success and program.stop() == 0
    assert not perception_of(Anticipator.load(model)).steady


def test_states_reach_an_anticipation_node_that_starts_late_in_another_process(ros):
    config = "events: {near: {topic: scan, signal: range, below: 0.5}}"
    states = ros.reports(messages.STATES)
    ros.stream("scan", scan(0.3))
    ros.start("perception", config=config)
    wait_for(lambda: states and states[-1].value.values == {"near": "true"})
    late = ros.start("anticipation", python=["-c", SHOW_STATES], config=config)
    wait_for(lambda: "near holds: True, on scan" in late.output)


def test_every_parameter_is_described_and_every_number_has_a_range(ros):
    ros.start()
    ros.start(python=("-m", "anticip_ros.nodes.motion"))
    numbers = ParameterType.PARAMETER_INTEGER, ParameterType.PARAMETER_DOUBLE
    for node in ("anticip_perception", "anticip_anticipation", "anticip_action", "anticip_motion"):
        listed = ros.request(f"{node}/list_parameters", ListParameters, ListParameters.Request())
        names = set(listed.result.names) - {"start_type_description_service"}
        request = DescribeParameters.Request(names=sorted(names))
        for each in ros.request(
            f"{node}/describe_parameters", DescribeParameters, request
        ).descriptors:
            assert each.description, each.name
            if each.type in numbers:
                assert each.integer_range or each.floating_point_range, each.name


@pytest.mark.parametrize(
    ("parameters", "complaint"),
    [
        ({"save_period": -1}, "save_period"),
        ({"learning": "maybe"}, "learning"),
        ({"config": "evnts: {}"}, "Did you mean 'events'"),
    ],
)
def test_bad_input_gives_one_message_and_exit_code_2(ros, parameters, complaint):
    program = ros.start(**parameters)
    assert program.wait() == 2
    assert complaint in program.output and "Traceback" not in program.output
