"""`python -m benchmarks.motion.node`: the motion node on 20 joints at 125 Hz, over real DDS."""

import tempfile
import time

import numpy as np

from benchmarks.nodes.__main__ import cpu_seconds

# isort: split
from ros_support import Ros, wait_for
from sensor_msgs.msg import JointState
from trajectory_msgs.msg import JointTrajectory

from anticip_ros import EpisodeModel
from anticip_ros.nodes.messages import to_stamp
from benchmarks.motion import streams
from benchmarks.motion.__main__ import table, taught

JOINTS = [f"joint{number}" for number in range(20)]
SECONDS = 15


def measure(rate: int) -> list[str]:
    behaviours, random = streams.generated(seed=100), np.random.default_rng(100)
    step = round(1 / rate / streams.BEHAVIOUR_PERIOD)
    model = taught([each[::step] for each in behaviours * step], EpisodeModel(4))
    model.metadata = {"joints": JOINTS, "period": 1 / rate}
    rest = np.repeat(behaviours[0][:1], 150, axis=0)
    path = np.concatenate([part for each in behaviours for part in (each, each[::-1], rest)])
    path = path[: SECONDS * 125] + random.normal(0, streams.NOISE, (SECONDS * 125, len(JOINTS)))
    with tempfile.TemporaryDirectory() as folder, Ros(folder) as ros:
        model.save(ros.folder / "model")
        node = ros.start(python=("-m", "anticip_ros.nodes.motion"), model=ros.folder / "model")
        heard = []
        ros.node.create_subscription(
            JointTrajectory, "anticip/motion/prediction", heard.append, 1000, raw=True
        )
        publisher, health = ros.publisher("joint_states", JointState), ros.health()
        wait_for(lambda: health("joints"))
        began, spent = time.monotonic(), cpu_seconds(node)
        for number, pose in enumerate(path.tolist()):
            time.sleep(max(began + number / 125 - time.monotonic(), 0))
            message = JointState(name=JOINTS, position=pose)
            message.header.stamp = to_stamp(1 + number / 125)
            publisher.publish(message)
        share, predictions = (cpu_seconds(node) - spent) / SECONDS, len(heard)
        time.sleep(1.2)  # For the next report.
        frames = dict(health("joints").values)["frames"]
        return [str(rate), f"{frames} of {SECONDS * rate}", str(predictions), f"{share:.0%}"]


if __name__ == "__main__":
    heads = "Frames a second", "Frames taken in (goal: all)", "Predictions", "CPU, of a core"
    table(heads, measure(25), measure(125))
