"""What is settled before anything starts."""

import sys

import pytest
from bag_support import anticip

from anticip_ros.perception.perception import Perception
from anticip_ros.sim.run import Run
from anticip_ros.sim.scenarios import SCENARIOS
from anticip_ros.sim.topics import BRIDGE_CONFIG, CONFIGS, bridged_topics
from anticip_ros.storage.config import load_config


@pytest.mark.parametrize("scenario", SCENARIOS)
def test_the_robot_perceives_none_of_the_referees_topics(scenario):
    perception = Perception(load_config(CONFIGS / f"{scenario}.yaml").perception)
    perceived = [
        topic.ros_topic_name
        for topic in bridged_topics()
        if perception.wants(topic.ros_topic_name, topic.ros_type_name)
    ]
    assert perceived == (["/scan", "/bumper"] if scenario == "bumper" else ["/camera"])


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["bumpr"], "Choose from: bumper, feeder, two_step"),
        (["--seed", "-1"], "the seed must be from 0"),
        (["--trials", "0"], "trials must be from 1"),
    ],
)
def test_bad_arguments_are_named(capsys, words, message):
    status, output, warnings = anticip(capsys, "demo", *words)
    assert (status, output) == (2, "")
    assert message in warnings


def test_a_missing_ros_is_named(capsys, monkeypatch):
    monkeypatch.setitem(sys.modules, "rclpy", None)
    status, _, warnings = anticip(capsys, "demo")
    assert status == 2
    assert "ROS 2 was not found" in warnings


def test_a_missing_gazebo_is_named_and_nothing_is_written(demo, capsys, monkeypatch, tmp_path):
    monkeypatch.setenv("PATH", str(tmp_path))
    status, _, warnings = anticip(capsys, "demo", "-o", demo.output)
    assert status == 2
    assert "Gazebo Harmonic or later was not found" in warnings
    assert not demo.output.exists()


def test_the_window_needs_a_screen(demo, capsys, monkeypatch):
    monkeypatch.delenv("DISPLAY", raising=False)
    monkeypatch.delenv("WAYLAND_DISPLAY", raising=False)
    status, _, warnings = anticip(capsys, "demo", "--gui", "-o", demo.output)
    assert status == 2
    assert "needs a screen" in warnings


def test_recording_needs_rosbags(demo, capsys, monkeypatch):
    monkeypatch.setitem(sys.modules, "rosbags", None)
    status, _, warnings = anticip(capsys, "demo", "--record", "-o", demo.output)
    assert status == 2
    assert "pip install rosbags" in warnings


def test_an_earlier_run_is_not_overwritten(demo, capsys):
    demo.output.mkdir()
    (demo.output / "robot.model").write_text("precious")
    status, _, warnings = anticip(capsys, "demo", "-o", demo.output)
    assert status == 2
    assert "new or empty" in warnings
    assert [file.read_text() for file in demo.output.iterdir()] == ["precious"]


def test_ros_gz_bridge_is_preferred_where_it_is_installed(demo, monkeypatch, tmp_path):
    program = tmp_path / "lib" / "ros_gz_bridge" / "parameter_bridge"
    program.parent.mkdir(parents=True)
    program.touch()
    monkeypatch.setenv("AMENT_PREFIX_PATH", f"{tmp_path / 'overlay'}:{tmp_path}")
    _, processes = Run().prepare(demo.output)
    [command] = (process.command for process in processes if process.name == "bridge")
    assert command == [str(program), "--ros-args", "-p", f"config_file:={BRIDGE_CONFIG}"]
