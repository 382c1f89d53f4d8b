"""The motion node: learns from `JointState`, and says what it foresees. It commands no joint."""

import math
import time
from typing import Any

from builtin_interfaces.msg import Duration
from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy
from sensor_msgs.msg import JointState
from std_msgs.msg import Float32
from trajectory_msgs.msg import JointTrajectory, JointTrajectoryPoint

from anticip_ros.core.events import Event
from anticip_ros.episodes.follower import Follower
from anticip_ros.episodes.model import KIND, EpisodeModel
from anticip_ros.episodes.movements import REST, STILL
from anticip_ros.episodes.sampling import RATE
from anticip_ros.errors import InputError
from anticip_ros.nodes.base import BaseNode, Outlet
from anticip_ros.nodes.main import serve
from anticip_ros.nodes.messages import EVENTS, from_stamp, to_stamp
from anticip_ros.nodes.process import Process
from anticip_ros.nodes.saving import ModelFile, Saver
from anticip_ros.runtime.reports import Events, Health

PREDICTION = "anticip/motion/prediction"
PATIENCE = 3.0
"""Real seconds without a frame, before /diagnostics says why."""
# Deep enough for what arrives while a movement is being learned.
JOINTS_QOS = QoSProfile(depth=1000, reliability=ReliabilityPolicy.BEST_EFFORT)
LATCHED = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)


class MotionNode(BaseNode):
    def __init__(self, process: Process) -> None:
        super().__init__("anticip_motion", process)
        # A controller would carry a trajectory out, whoever sent it.
        if not (topic := self.resolve_topic_name(PREDICTION)).endswith("/prediction"):
            raise InputError(
                f"{PREDICTION} is remapped to {topic}, which could be a controller's. "
                "It is no command: keep a name that ends in /prediction."
            )
        path = self.model_path()
        learning = self.setting("learning", True, "Learn. Later, call anticip/motion/learn.")
        ahead = self.setting("ahead", 0.2, "Seconds to predict.", (0.001, 2.0))
        still = self.setting("still", STILL, "A joint within this is not moving.", (1e-6, 1e6))
        rest = self.setting("rest", REST, "Seconds of stillness that end a movement.", (0.1, 10.0))
        period = self.save_period()
        self._file = ModelFile(path, writing=learning, kind=KIND)
        self._model = self._choose_model(
            EpisodeModel.load(path) if path and path.exists() else None
        )
        self._follower = Follower(self._model, still, rest)
        self._follower.learning = learning
        self._steps = max(round(ahead / self._follower.period), 1)
        self._saved_episodes = self._model.episodes
        self._frames, self._last_frame, self._last_message = 0, time.monotonic(), -math.inf
        self._unpredicted: float | None = None
        """The time of the last frame on the node's clock, until it has been predicted from."""
        self._rested = 0.0

        self._events = Outlet(self, EVENTS)
        self._predictions = self.create_publisher(JointTrajectory, PREDICTION, 10)
        self._novelty = self.create_publisher(Float32, "anticip/motion/novelty", 10)
        self._information = self.create_publisher(Float32, "anticip/motion/information", LATCHED)
        self._saver = Saver(self._file, period, self._snapshot, service="anticip/motion/save")
        process.closers.append(self._close)
        self.switch("anticip/motion/learn", self._set_learning)
        self._joints = self.create_subscription(
            JointState, "joint_states", self._on_joints, JOINTS_QOS
        )

    def tick(self, now: float, beat: bool) -> None:
        self._saver.serve()
        self._predict()

    def on_jump(self) -> None:
        self._follower.break_off()

    def health(self) -> list[Health]:
        lack = self._lack_of_frames()
        doing = "learning" if self._follower.learning else "not learning"
        counts = ("frames", self._frames), ("episodes", self._model.episodes)
        return [
            self._file.health,
            Health("joints", "warn" if lack else "ok", lack or doing, counts),
            self.clock_health(),
        ]

    def _lack_of_frames(self) -> str:
        if time.monotonic() - self._last_frame <= PATIENCE:
            return ""
        if time.monotonic() - self._last_message > PATIENCE:
            return f"nothing comes on {self._joints.topic_name}"
        if silent := self._follower.silent_joints:
            return f"no position comes for {', '.join(silent)}"
        return "the positions are empty, or their stamps do not advance steadily"

    def _choose_model(self, saved: EpisodeModel | None) -> EpisodeModel:
        about = "For a new model: "
        history = self.setting("history", 4, f"{about}past frames; 0: its own choice.", (0, 64))
        rate = self.setting("rate", RATE, f"{about}frames a second.", (1.0, 250.0))
        names = self.setting("joints", "", f"{about}names with commas between; none: all.")
        joints = [name.strip() for name in names.split(",") if name.strip()]
        model = saved or EpisodeModel(history or None)
        if saved and not {"joints", "period"} <= set(saved.metadata) and saved.size:
            raise InputError(
                f"{self._file.path} does not say what its frames are. "
                "Set `joints` and `period` in the model's metadata before saving it."
            )
        if joints and set(model.metadata.setdefault("joints", joints)) != set(joints):
            raise InputError(
                f"{self._file.path} has learned {', '.join(model.metadata['joints'])}. "
                "Leave out the parameter `joints`, or start a new model."
            )
        model.metadata.setdefault("period", 1 / rate)
        return model

    def _on_joints(self, message: JointState) -> None:
        self._last_message = time.monotonic()
        if not self.process.clock.started:
            return
        # Stamps only space the readings out. Whatever goes out is on the node's clock.
        now = self.process.clock.now()
        read_at = from_stamp(message.header.stamp) or now
        news = self._follower.feed(read_at, message.name, message.position)
        if news.events:
            events = tuple(Event(name, now) for name in news.events)
            self._events.send(Events(self.name, now, events))
        for publisher, value in (self._novelty, news.novelty), (self._information, news.bits):
            if value is not None:
                self.publish(publisher, Float32(data=value))
        if news.frames:
            self._frames, self._last_frame = self._frames + news.frames, self._last_message
            self._unpredicted = now - (read_at - self._follower.time)
            self._predict()

    def _predict(self) -> None:
        """On a slow computer it skips frames, so that the readings never pile up."""
        if self._unpredicted is None or (began := time.monotonic()) < self._rested:
            return
        stamp, self._unpredicted = self._unpredicted, None
        if not self._predictions.get_subscription_count():
            return
        if (frames := self._follower.prediction(self._steps)) is None:
            return
        message = JointTrajectory(joint_names=self._follower.joints)
        message.header.stamp = to_stamp(max(stamp, 0.0))
        for step, frame in enumerate(frames.tolist(), 1):
            after = to_stamp(step * self._follower.period)
            duration = Duration(sec=after.sec, nanosec=after.nanosec)
            message.points.append(JointTrajectoryPoint(positions=frame, time_from_start=duration))
        self.publish(self._predictions, message)
        self._rested = 2 * time.monotonic() - began

    def _set_learning(self, learning: bool) -> tuple[bool, str]:
        self._follower.learning = learning
        return True, "Learning." if learning else "Not learning."

    def _snapshot(self, always: bool) -> dict[str, Any] | None:
        if not always and self._saved_episodes == self._model.episodes:
            return None
        self._saved_episodes = self._model.episodes
        return self._model.state()

    def _close(self, cleanly: bool) -> None:
        if cleanly:
            self._follower.break_off()
        self._saver.close(save=cleanly)


def main() -> int:
    return serve(MotionNode)


if __name__ == "__main__":
    raise SystemExit(main())
