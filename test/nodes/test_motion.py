import sys
import time

import numpy as np
import pytest

from anticip_ros import EpisodeModel

pytest.importorskip("rclpy")

from ros_support import wait_for
from sensor_msgs.msg import JointState
from std_msgs.msg import Float32
from trajectory_msgs.msg import JointTrajectory

from anticip_ros.nodes.messages import from_stamp, to_stamp

NODE = ("-m", "anticip_ros.nodes.motion")
PHASE = np.linspace(0, np.pi, 150)
WAVE = np.column_stack([np.sin(PHASE), np.sin(2 * PHASE) / 2])
REST = np.zeros((160, 2))


class Robot:
    """Its stamps are 125 Hz of its own uptime, and it sends faster than that."""

    def __init__(self, ros):
        self.predictions = ros.record("anticip/motion/prediction", JointTrajectory)
        self.information = ros.record("anticip/motion/information", Float32)
        self.events, self._stamp = ros.events(), 1.0
        self._joints = ros.publisher("joint_states", JointState)
        for topic in "anticip/events", "anticip/motion/prediction":
            wait_for(lambda topic=topic: ros.node.count_publishers(topic), topic)

    def move(self, *paths):
        for hip, knee in np.concatenate(paths).tolist():
            self._stamp += 0.008
            message = JointState(name=["knee", "hip"], position=[knee, hip])
            message.header.stamp = to_stamp(self._stamp)
            self._joints.publish(message)
            time.sleep(0.001)


def test_it_learns_announces_predicts_and_resumes(ros, tmp_path):
    path = tmp_path / "motion.model"
    node, health = ros.start(python=NODE, model=path), ros.health()
    robot = Robot(ros)
    wait_for(lambda: health("joints"), "the node to be heard")
    for done in 1, 2, 3:
        robot.move(REST, WAVE, REST)
        wait_for(lambda done=done: len(robot.information) == done, "the movement to be learned")
    wait_for(lambda: len(robot.events()) == 3, "three events")
    assert robot.events() == ["motion/unfamiliar", *["motion/motion_1/begins"] * 2]
    assert robot.information[-1].value.data > robot.information[0].value.data

    robot.move(WAVE[:50])
    ahead = pytest.approx(WAVE[72], abs=0.06)
    wait_for(
        lambda: list(robot.predictions[-1].value.points[-1].positions) == ahead, "a prediction"
    )
    trajectory = robot.predictions[-1].value
    assert list(trajectory.joint_names) == ["hip", "knee"]
    assert from_stamp(trajectory.points[-1].time_from_start) == pytest.approx(0.2)
    published = ros.node.get_publisher_names_and_types_by_node("anticip_motion", "/")
    assert [name for name, [kind] in published if "Trajectory" in kind] == [
        "/anticip/motion/prediction"
    ]

    assert ros.call("anticip/motion/save").success
    assert EpisodeModel.load(path).motions == {"motion_1": 3}
    assert node.stop() == 0
    assert EpisodeModel.load(path).episodes == 4

    ros.start(python=NODE, model=path)
    ros.stream("joint_states", JointState(name=["hip"], position=[0.0]))
    wait_for(lambda: health("joints").text == "no position comes for knee", "the missing joint")


def test_its_events_reach_the_anticipation_node_on_simulated_time(ros):
    ros.clock()
    ros.start("anticipation", use_sim_time=True)
    ros.start(python=NODE, joints="hip,knee", use_sim_time=True)
    robot, health = Robot(ros), ros.health()
    wait_for(lambda: health("events") and health("joints"), "both nodes")

    def observed():
        robot.move(REST, WAVE * np.random.default_rng().uniform(-3, 3, 2), REST)
        return float(dict(health("events").values)["observed"])

    wait_for(observed, "an event in the model")


def test_it_will_not_publish_to_a_controller(ros):
    remap = "anticip/motion/prediction:=/arm_controller/joint_trajectory"
    node = ros.run(sys.executable, *NODE, "--ros-args", "-r", remap)
    assert node.wait() == 2
    assert "could be a controller's" in node.output
