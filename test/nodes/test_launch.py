"""The launch files, under the real `launch`, on a colcon build of this checkout."""

import signal
from functools import partial
from pathlib import Path

import pytest

pytest.importorskip("rclpy")
pytest.importorskip("launch_ros", reason="the launch files need launch_ros, which is not installed")

from bag_support import record_lamp
from geometry_msgs.msg import Twist
from ros_support import colcon_build, wait_for

from anticip_ros import Anticipator
from anticip_ros.cli.main import main
from anticip_ros.nodes import messages


@pytest.fixture
def launch(ros, tmp_path_factory):
    return partial(ros.launch, colcon_build(tmp_path_factory.getbasetemp()))


def test_the_robot_observes_in_its_namespace_until_armed_and_saves(ros, launch, tmp_path):
    config, model = tmp_path / "my robot.yaml", tmp_path / "model"
    config.write_text("cruise: {linear: 0.1}\nsafety: {node_timeout: 30}")
    speeds = ros.record("/robot1/cmd_vel", Twist, lambda twist: twist.linear.x)
    acting = ros.reports(messages.ACTING, "/robot1")
    ros.clock()
    program = launch(
        "robot.launch.py", config=config, model=model, namespace="robot1", use_sim_time="true"
    )
    wait_for(lambda: acting and 100 < acting[-1].value.time < 1000)
    assert not speeds and not acting[-1].value.armed
    ros.call("/robot1/anticip/arm", True)
    wait_for(lambda: speeds)
    assert program.stop() == 0
    wait_for(lambda: speeds[-1].value == 0)
    assert model.exists()


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGKILL])
def test_the_robot_stops_and_saves_when_launch_is_killed(ros, launch, tmp_path, number):
    config, model = tmp_path / "robot.yaml", tmp_path / "model"
    config.write_text("cruise: {linear: 0.1}\nsafety: {node_timeout: 30}")
    speeds = ros.record("cmd_vel", Twist, lambda twist: twist.linear.x)
    program = launch("robot.launch.py", config=config, model=model)
    ros.call("anticip/arm", True)
    wait_for(lambda: speeds)
    program.stop(number)
    wait_for(lambda: speeds[-1].value == 0 and model.exists())


def test_the_robot_needs_no_arguments_and_bears_our_name(ros, launch):
    health = ros.health()
    program = launch("robot.launch.py")
    assert "no `model`" in wait_for(lambda: health("model")).text
    wait_for(lambda: "[anticip_nodes-1] [INFO]" in program.output)
    assert "setpriv" not in program.output
    assert Path(f"/proc/{program.pids[1]}/comm").read_text() == "anticip_nodes\n"


def test_a_robot_whose_config_is_wrong_fails(launch, tmp_path):
    program = launch("robot.launch.py", config=tmp_path / "absent.yaml")
    assert program.wait() != 0 and "absent.yaml" in program.output


def test_a_replay_saves_the_links_of_learn_and_ends(launch, tmp_path):
    bag = record_lamp(tmp_path / "bag")
    assert launch("replay.launch.py", bag=bag, model=tmp_path / "replayed").wait() == 0
    main(["learn", str(bag), "-o", str(tmp_path / "learned")])
    links = [Anticipator.load(tmp_path / name).links() for name in ("replayed", "learned")]
    assert links[0] == links[1] != []


def test_a_replay_of_a_missing_bag_fails(launch, tmp_path):
    program = launch("replay.launch.py", bag=tmp_path / "absent", model=tmp_path / "model")
    assert program.wait() != 0 and "absent" in program.output
