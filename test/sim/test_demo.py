"""`anticip demo` in real Gazebo, with the real nodes."""

import json
import os
import signal

import pytest

pytest.importorskip("rclpy")

from bag_support import anticip
from ros_support import wait_for

from anticip_ros import Anticipator
from anticip_ros.storage.bags import Bag
from anticip_ros.storage.event_log import read_event_log

PATIENCE = 300


def finish(demo, *words):
    program = demo.start("--json", *words)
    assert program.wait(PATIENCE) == 0, program.output
    assert not demo.processes()
    result = json.loads((demo.output / "result.json").read_text())
    assert json.dumps(result, indent=1) in program.output
    [episode] = read_event_log(demo.output / "events.csv")
    return result, episode.events


def under_way(demo, *words, **variables):
    program = demo.start("--trials", "10000", *words, **variables)
    wait_for(lambda: "trial " in program.output or program.process.poll(), timeout=PATIENCE)
    assert program.process.poll() is None, program.output
    return program


def test_the_robot_bumps_at_first_and_learns_not_to(demo, capsys):
    # Runs do not repeat exactly, and about one in twenty fails to learn, so there is a second go.
    for seed in ("1", "2"):
        demo.output = demo.output.with_name(f"seed {seed}")
        result, _ = finish(demo, "--seed", seed, "--record")
        successes = [trial["success"] for trial in result["trials"]]
        if sum(successes[-10:]) >= 9:
            break
    assert len(successes) == 60
    assert sum(successes[:10]) <= 7
    assert sum(successes[-10:]) >= 9
    assert any("turn_left" in sentence and "bump" in sentence for sentence in result["learned"])
    assert (demo.output / "learning_curve.png").read_bytes().startswith(b"\x89PNG")
    assert Anticipator.load(demo.output / "robot.model").links()

    with Bag(demo.output / "bag") as bag:
        assert set(bag.topics) == {"/bumper", "/cmd_vel", "/odom", "/scan"}
    assert anticip(capsys, "learn", demo.output / "bag", "-o", demo.output / "bag.model")[0] == 0
    links = Anticipator.load(demo.output / "bag.model").links()
    assert any("cmd_vel" in link.cause and link.effect.startswith("odom") for link in links)


def test_the_control_takes_no_action_and_keeps_bumping(demo):
    result, events = finish(demo, "--control", "--trials", "4")
    assert [trial["outcome"] for trial in result["trials"]] == ["bumped"] * 4
    assert {event.name for event in events} <= {"bump", "front_near", "left_near", "right_near"}
    assert result["learned"] == []


def test_the_camera_sees_the_lamp_and_then_the_food(demo):
    result, events = finish(demo, "feeder", "--control", "--trials", "2")
    assert [event.name for event in events] == ["lamp", "food_seen"] * 2
    assert events[0].time == pytest.approx(result["trials"][0]["start"], abs=0.8)
    assert events[1].time - events[0].time == pytest.approx(3.4, abs=0.5)


def test_ctrl_c_leaves_a_model_a_whole_bag_and_no_process(demo):
    program = under_way(demo, "--record")
    os.killpg(program.process.pid, signal.SIGINT)
    assert program.wait() == 130
    assert not demo.processes()
    assert "Traceback" not in program.output
    assert Anticipator.load(demo.output / "robot.model").counts
    assert (demo.output / "bag" / "metadata.yaml").exists()


def test_a_crash_of_gazebo_is_named_and_leaves_no_process(demo):
    program = under_way(demo)
    os.kill(demo.pid("world.sdf"), signal.SIGKILL)
    assert program.wait() == 2
    assert "gazebo ended before the run did (Killed)" in program.output
    assert not demo.processes()


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGKILL])
def test_its_processes_are_off_the_network_and_end_with_it(demo, number):
    program = under_way(demo, ROS_DOMAIN_ID="42", ROS_AUTOMATIC_DISCOVERY_RANGE="OFF")
    children = demo.processes()
    del children[program.process.pid]
    assert len(children) == 5
    for _, variables in children.values():
        assert {"ROS_AUTOMATIC_DISCOVERY_RANGE=LOCALHOST", "GZ_IP=127.0.0.1"} <= set(variables)
        assert "ROS_DOMAIN_ID=42" not in variables
    program.stop(number)
    wait_for(lambda: not demo.processes(), "every process to end")
