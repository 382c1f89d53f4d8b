"""A bag gives the same links through the nodes as through `anticip learn`."""

import pytest

pytest.importorskip("rclpy")

from bag_support import record_lamp
from geometry_msgs.msg import Twist
from ros_support import wait_for
from rosgraph_msgs.msg import Clock
from std_msgs.msg import Bool

from anticip_ros import Anticipator
from anticip_ros.cli.main import main
from anticip_ros.core.events import is_derived
from anticip_ros.nodes import messages
from anticip_ros.storage.bags import BagWriter, read_bag

REPLAY = ("-m", "anticip_ros.nodes.replay")


def learned(tmp_path, *words):
    assert main(["learn", *map(str, words), "-o", str(tmp_path / "learned")]) == 0
    return Anticipator.load(tmp_path / "learned")


def test_a_replay_gives_the_links_of_learn(ros, tmp_path):
    bag, model = record_lamp(tmp_path / "bag", failing=[12, 25]), tmp_path / "replayed"
    assert ros.start(python=REPLAY, bag=bag, model=model).wait() == 0
    assert Anticipator.load(model).links() == learned(tmp_path, bag).links() != []


def test_a_bag_whose_clock_is_set_is_two_episodes_as_for_learn(ros, tmp_path):
    lamp, model = list(read_bag(record_lamp(tmp_path / "lamp"))), tmp_path / "replayed"
    with BagWriter(tmp_path / "bag") as bag:
        for shift in (0, 1.7e9):
            for topic, kind, moment, message, _ in lamp[:-3]:  # It ends on the button.
                bag.write(topic, kind, moment + shift, bag.message(kind, data=message.data))
    assert ros.start(python=REPLAY, bag=tmp_path / "bag", model=model, rate=1e4).wait() == 0
    assert Anticipator.load(model).links() == learned(tmp_path, tmp_path / "bag").links() != []


def test_real_bags_give_the_links_of_learn_and_command_nobody(ros, tmp_path, shared_data):
    config = tmp_path / "config.yaml"
    config.write_text(
        "actions: {go: {velocity: {linear: 0.1}, duration: 1, taught_by: cmd_vel/forward}}\n"
        "cruise: {linear: 0.1}"
    )
    commands, model = ros.record("cmd_vel", Twist), tmp_path / "replayed"
    bags = [
        *sorted(shared_data.glob("bags/neato_sim_*"))[:2],
        shared_data / "real_robots/neato/test-bag",
    ]
    for number, bag in enumerate(bags):
        program = ros.start(python=REPLAY, bag=bag, model=model, config=config, armed=True)
        assert program.wait() == 0
        earlier = ["--from", tmp_path / "learned"] if number else []
        expected = learned(tmp_path, bag, *earlier, "--config", config)
    replayed = Anticipator.load(model)
    assert replayed.counts == expected.counts and replayed.counts["go"]
    assert replayed.links() == expected.links() != []
    assert (replayed.setup, replayed.world.variables) == (expected.setup, expected.world.variables)
    assert not commands


def test_an_interrupted_replay_saves_nothing(ros, tmp_path):
    beats, model = ros.reports(messages.EXPECTATIONS), tmp_path / "replayed"
    program = ros.start(python=REPLAY, bag=record_lamp(tmp_path / "bag"), model=model, rate=10)
    wait_for(lambda: beats)
    program.stop()
    assert "Stopped before the end" in program.output and not model.exists()


def test_a_bag_that_another_player_publishes_gives_the_same_links(ros, tmp_path):
    bag, model = record_lamp(tmp_path / "bag", trials=20), tmp_path / "live"
    ticks, events = ros.reports(messages.ACTING), ros.events()
    program = ros.start(model=model, use_sim_time=True, config="perception: {reorder: 0}")
    clock = ros.publisher("/clock", Clock)
    publishers = {topic: ros.publisher(topic, Bool) for topic in ("/button", "/lamp")}

    def go_to(moment):
        reading = Clock(clock=messages.to_stamp(moment))
        wait_for(lambda: clock.publish(reading) or (ticks and ticks[-1].value.time > moment - 1e-6))

    for number, (topic, _, moment, message, _) in enumerate(read_bag(bag)):
        go_to(moment)
        publishers[topic].publish(Bool(data=bool(message.data)))
        # The first message of each of the two topics is state, and every other one an event.
        wait_for(lambda sent=number - 1: sum(not is_derived(name) for name in events()) >= sent)
    go_to(moment + 1)
    assert program.stop() == 0

    def delays(model):
        return {(link.cause, link.effect): link.delay for link in model.links()}

    # `learn` ends with a fit to the whole bag, which moves the peak of a broad delay a little.
    live, pooled = delays(Anticipator.load(model)), delays(learned(tmp_path, bag))
    assert live == pytest.approx(pooled, rel=0.1)
    lighting = "button/true", "lamp/true"
    assert live[lighting] == pytest.approx(pooled[lighting], abs=0.01)
