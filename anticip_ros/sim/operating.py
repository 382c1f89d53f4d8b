"""Stands in for the person beside a simulated robot: arms it, and keeps its nodes in step."""

from functools import partial
from typing import Any

from diagnostic_msgs.msg import DiagnosticArray
from rclpy.node import Node
from std_msgs.msg import Bool
from std_srvs.srv import SetBool

from anticip_ros.nodes.messages import ACTING, DECISIONS
from anticip_ros.runtime.reports import Acting, Decided
from anticip_ros.sim.lockstep import QUEUE, Lockstep
from anticip_ros.sim.world import World


class Operator:
    def __init__(self, node: Node, world: World) -> None:
        self.lockstep = Lockstep(node, world)
        self.acting = Acting(-1.0)
        self.decisions: list[Decided] = []
        self._thought = self._asked = -1.0
        """The times of the learner's latest heartbeat, and of its latest decision."""
        self._touched: set[str] = set()
        for name in world.switches:
            node.create_subscription(Bool, name, partial(self._on_touch, name), QUEUE)
        node.create_subscription(DiagnosticArray, ACTING.name, self._on_acting, QUEUE)
        node.create_subscription(DiagnosticArray, DECISIONS.name, self._on_decision, QUEUE)
        self._arm = node.create_client(SetBool, "anticip/arm")

    def start(self) -> None:
        """Returns once the robot is free to move."""
        lockstep = self.lockstep
        lockstep.start()
        lockstep.wait_for("The nodes", self._arm.service_is_ready)
        lockstep.coax("The nodes", lambda: min(self.acting.time, self._thought) > 0, lockstep.tick)
        lockstep.coax("The robot", lambda: not self.acting.reason, partial(self.tick, arm=True))

    def tick(self, arm: bool = False) -> None:
        if arm and not self.acting.armed:
            self.call(self._arm, SetBool.Request(data=True))
        self.lockstep.tick()
        self.lockstep.wait_for("The nodes", self._has_answered, self.lockstep.publish_clock)

    def take_touched(self) -> set[str]:
        """The switches that have spoken since the last call."""
        touched, self._touched = self._touched, set()
        return touched

    def call(self, service: Any, request: Any) -> Any:
        self.lockstep.wait_for("The nodes", service.service_is_ready)
        answer = service.call_async(request)
        self.lockstep.wait_for("The nodes", answer.done)
        return answer.result()

    def _has_answered(self) -> bool:
        """Whether the learner has thought about this tick, and its decision has been acted on."""
        is_up_to_date = min(self.acting.time, self._thought) > self.lockstep.now - 1e-6
        return is_up_to_date and self.acting.answered >= self._asked

    def _on_touch(self, name: str, _: Bool) -> None:
        self._touched.add(name)

    def _on_acting(self, message: DiagnosticArray) -> None:
        self.acting = ACTING.read(message)

    def _on_decision(self, message: DiagnosticArray) -> None:
        if not (decision := DECISIONS.read(message)).action:
            self._thought = decision.time
        elif not decision.advice:
            self._asked = decision.time
            self.decisions.append(decision)
