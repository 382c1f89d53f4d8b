"""Plays a bag through the perception and anticipation nodes, on the bag's clock.

Messages are handed to the perception node within the process. So none is lost however slow the
machine, each has exactly its recorded time, and the bag's commands never reach a robot.
"""

import math
import time

from anticip_ros.errors import InputError
from anticip_ros.nodes.anticipation import AnticipationNode
from anticip_ros.nodes.base import BaseNode
from anticip_ros.nodes.main import run
from anticip_ros.nodes.perception import PerceptionNode
from anticip_ros.nodes.process import BEAT, Process
from anticip_ros.runtime.clocks import Clock
from anticip_ros.runtime.reports import Health
from anticip_ros.storage.bags import Bag
from anticip_ros.storage.checkpoint import note_steady
from anticip_ros.storage.recordings import Span, playback


class Player(BaseNode):
    def __init__(self, process: Process) -> None:
        super().__init__("anticip_player", process)
        self._path = self.setting("bag", "", "Path of the bag to play.")
        about = "Seconds of the bag in a real second; 0 is as fast as the machine can."
        self._rate = self.setting("rate", 0.0, about, (0.0, 1e6))
        self._msg = self.setting("msg", "", "A .msg file or folder, for types the bag lacks.")
        if not self._path or not self.model_path():
            raise InputError("Give the parameters `bag`, to play, and `model`, to save to.")
        self._share_played = 0.0
        self._next_beat = self._next_spin = self._longest = -math.inf
        self._steady: dict[str, float] = {}
        """The steady sensors of the longest episode."""

    def play(self, node: PerceptionNode, learner: AnticipationNode) -> bool:
        """Returns whether it reached the end."""
        with learner.model.pooling():
            has_finished = self._play(node)
        note_steady(learner.model, self._steady)
        self.process.report()
        return has_finished and not self.process.stopping

    def _play(self, node: PerceptionNode) -> bool:
        perception = node.perception
        with Bag(self._path, [self._msg] if self._msg else []) as bag:
            due, last, has_ended = time.monotonic(), bag.start, False
            for item in playback(bag, perception):
                if isinstance(item, Span):
                    self._finish_episode(node, item)
                    has_ended = True
                    continue
                topic, type_name, moment, message, latched = item
                if has_ended:
                    has_ended, last, self.process.clock.reading = False, moment, moment
                    self.process.clock.jumps += 1
                    self.process.tick()
                due, last = due + (moment - last) / (self._rate or math.inf), moment
                self._share_played = bag.share_before(moment)
                self._serve(until=due)
                if self.process.stopping:
                    return False
                self._pass_time(moment)
                node.feed(topic, type_name, message, moment, latched)
                if moment >= self._next_beat:
                    self._next_beat = moment + BEAT
                    self.process.tick()
        return True

    def _finish_episode(self, node: PerceptionNode, span: Span) -> None:
        start, end = span
        self._pass_time(end)
        self.process.tick()
        node.flush()
        self.process.tick()
        if end - start > self._longest:
            self._longest, self._steady = end - start, node.perception.steady

    def _pass_time(self, moment: float) -> None:
        process, clock = self.process, self.process.clock
        while clock.reading < process.wake_at < moment:
            clock.reading = process.wake_at
            process.tick(beat=False)
        clock.reading = max(clock.reading, moment)

    def _serve(self, until: float) -> None:
        """Answer services now and then, and wait until this real time."""
        while (now := time.monotonic()) >= self._next_spin or now < until:
            self.process.executor.spin_once(min(max(until - now, 0.0), BEAT))
            self._next_spin = time.monotonic() + BEAT / 10
            if self.process.stopping:
                return

    def health(self) -> list[Health]:
        return [Health("bag", "ok", self._path, (("played_percent", 100 * self._share_played),))]


def main() -> int:
    def work(process: Process) -> bool:
        player = Player(process)
        perception = PerceptionNode(process, discover=False)
        finished = player.play(perception, AnticipationNode(process, live=False))
        if finished:
            player.get_logger().info("Played to the end. Saving the model.")
        else:
            player.get_logger().warning("Stopped before the end. The model is as it was.")
        return finished

    return run(work, Clock())


if __name__ == "__main__":
    raise SystemExit(main())
