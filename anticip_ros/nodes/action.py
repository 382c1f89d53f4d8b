"""The action node: carries out decisions and reflexes, and stops the robot when in doubt."""

import math
import os
import time
from collections.abc import Callable
from dataclasses import replace
from typing import Any, NamedTuple

from std_msgs.msg import String

from anticip_ros.core.events import Event, is_derived
from anticip_ros.nodes.base import BaseNode, Outlet
from anticip_ros.nodes.drive import REPEAT, Drive
from anticip_ros.nodes.messages import (
    ACTING,
    ACTION_NODE,
    ANTICIPATION_NODE,
    DECISIONS,
    EVENTS,
    INJECT,
    INJECT_DEPTH,
    INPUTS,
)
from anticip_ros.nodes.outputs import Outputs
from anticip_ros.nodes.process import Process
from anticip_ros.nodes.sibling import Learner
from anticip_ros.runtime.action_executor import ROUNDING
from anticip_ros.runtime.arbiter import Arbiter
from anticip_ros.runtime.clocks import SimClock
from anticip_ros.runtime.interlock import Fault, Severity
from anticip_ros.runtime.reports import Acting, Decided, Events, Health, Inputs
from anticip_ros.storage.acting_config import Call

CONNECT_PERIOD = 0.5
RETRY_AFTER = 5.0
"""Seconds for which an action is left alone after its service has failed."""


class OpenCall(NamedTuple):
    name: str
    start: int
    """Which of the executor's starts it belongs to."""
    ends: float
    decided: Decided | None
    give_up: Callable[[], None]


class ActionNode(BaseNode):
    def __init__(self, process: Process) -> None:
        super().__init__(ACTION_NODE, process)
        self._config = config = self.read_config().acting
        armed = self.setting("armed", False, "Arm once all is well. Later, call anticip/arm.")
        self._arbiter = Arbiter(config, process.clock)
        self._interlock, self._actions = self._arbiter.interlock, self._arbiter.executor
        self._outputs = Outputs(self, config.commands)
        self._has_base = bool(config.velocities)
        self._simulated = simulated = isinstance(process.clock, SimClock)
        patience = config.safety.clock_timeout if simulated else config.safety.node_timeout
        self._drive = Drive(self, config.base, config.limits, patience, on_rival=self._update)
        self._parent = os.getppid()
        self._connect_at = self._answered = 0.0
        self._call: OpenCall | None = None
        self._failed: dict[str, float] = {}
        self._state = Acting(0.0)
        self._events, self._acting = Outlet(self, EVENTS), Outlet(self, ACTING)
        process.listen(self, DECISIONS, self._on_decision)
        process.listen(self, INPUTS, self._on_inputs)
        if not all(map(config.is_perceived, config.reflexes)):
            process.listen(self, EVENTS, self._on_events)
        if not config.reflexes.keys().isdisjoint(config.injected):
            self.create_subscription(String, INJECT, self._on_inject, INJECT_DEPTH)
        self.switch("anticip/arm", self._arm)
        if any(config.limits.applied_to(each) != each for each in config.velocities):
            self.get_logger().warning(f"Some velocities will be slowed to {config.limits}.")
        process.closers.append(lambda _: self._drive.close())
        if armed and config.commands:
            self._interlock.arm_when_well()

    def _arm(self, armed: bool) -> tuple[bool, str]:
        if armed and not self._config.commands:
            return False, "There is nothing to arm: the config has no actions, reflexes or cruise."
        if armed:
            self._interlock.arm()
        else:
            self._interlock.disarm()
        self._connect_at = 0.0
        self._update()
        reason = self._arbiter.reason
        if not self._interlock.armed:
            return not armed, f"{reason[0].upper()}{reason[1:]}."
        return True, f"Armed, and waiting: {reason}." if reason else "Armed."

    def tick(self, now: float, beat: bool) -> None:
        if (parent := os.getppid()) != self._parent:  # `ros2 run` leaves its child behind.
            self._parent = parent
            self._interlock.trip(Fault("the process that started us is gone", Severity.OVERRULED))
        self._update(beat)

    def on_jump(self) -> None:
        self._interlock.on_jump()
        self._failed.clear()
        self._update()

    def _on_inputs(self, inputs: Inputs) -> None:
        is_news = inputs.differs_from(self._interlock.inputs)
        self._arbiter.hear_perception(inputs)
        if is_news:
            self._update()

    def _on_inject(self, message: String) -> None:
        self._fire(Event(message.data.strip(), self.process.clock.now()))

    def _on_events(self, batch: Events) -> None:
        """What is injected has been heard already, with no wait for the learner."""
        for event in batch.events:
            if batch.source != ANTICIPATION_NODE or is_derived(event.name):
                self._fire(event)

    def _fire(self, event: Event) -> None:
        """Perception's events come with its inputs, with no wait for reordering."""
        if event.name in self._config.reflexes and not self._config.is_perceived(event.name):
            self._arbiter.fire(*event)
            self._update()

    def _on_decision(self, decided: Decided) -> None:
        self._interlock.hear_anticipation()
        if not decided.action or decided.advice:
            return
        self._update()
        now = self.process.clock.now()
        action = self._config.actions.get(decided.action)
        fresh = abs(now - decided.time) <= self._config.safety.node_timeout
        if action and fresh and self._state.ready and decided.action not in self._state.unavailable:
            self.get_logger().debug(decided.reason)
            self._actions.start(decided.action, action, now)
            self._update(decided=decided)
        else:
            self._answered = decided.time
            self._update()

    def _update(self, beat: bool = False, decided: Decided | None = None) -> None:
        """`decided` has just been started. It becomes an event once it has been carried out."""
        now, arbiter, executor = self.process.clock.now(), self._arbiter, self._actions
        learner = self.process.sibling
        if isinstance(learner, Learner) and learner.is_at_work(self._config.safety.learner_timeout):
            self._interlock.hear_anticipation()
        start, interruptions = executor.starts, arbiter.interruptions
        commands = arbiter.update(self._drive_faults() if self._interlock.armed else ())
        self._drive.command(arbiter.velocity, now)
        if self._call and (executor.starts != self._call.start or not executor.doing):
            if now >= self._call.ends - ROUNDING:
                self._fail(self._call.name, "its service did not answer within its duration")
            self._close_call()
        if decided and (arbiter.reason or executor.starts != start):
            self._answered, decided = decided.time, None
        for command in commands:
            if isinstance(command, Call):
                self._open_call(command, decided, now)
                decided = None
            else:
                self._outputs.publish(command)
        if decided:
            self._answered = decided.time
            self._announce(decided.action, now)
        self.process.wake_by(min(self._drive.repeat_at, executor.step_ends))
        if self._simulated and self._drive.moving:  # No tick would tell that /clock has stopped.
            self.process.wake_within(REPEAT)
        if arbiter.interruptions > interruptions:
            self.get_logger().info(f"Stopped: {arbiter.reason}.")
        self._report(now, beat)

    def _announce(self, action: str, started: float) -> None:
        self._events.send(Events(self.name, started, (Event(action, started),)))

    def _open_call(self, command: Call, decided: Decided | None, now: float) -> None:
        executor, name = self._actions, self._actions.doing

        def on_answer(response: Any) -> None:
            self._close_call()
            if not response.success:
                self._fail(name, response.message)
                executor.cancel()
            elif decided:
                self._announce(name, now)
            self._update()

        give_up = self._outputs.call(command, on_answer)
        self._call = OpenCall(name, executor.starts, executor.step_ends, decided, give_up)

    def _close_call(self) -> None:
        call, self._call = self._call, None
        if call:
            call.give_up()
            self._answered = call.decided.time if call.decided else self._answered

    def _fail(self, name: str, why: str) -> None:
        self.get_logger().warning(f"{name} was not carried out: {why}")
        self._failed[name] = self.process.clock.now() + RETRY_AFTER

    def _drive_faults(self) -> list[Fault]:
        if time.monotonic() >= self._connect_at:
            self._connect_at = time.monotonic() + CONNECT_PERIOD
            self._outputs.connect()
            if self._has_base:
                self._drive.connect()
        return self._drive.faults() if self._has_base else []

    def _report(self, now: float, beat: bool) -> None:
        arbiter = self._arbiter
        state = Acting(
            time=0.0,
            armed=self._interlock.armed,
            ready=arbiter.ready,
            doing=self._actions.doing,
            reason=arbiter.reason,
            answered=self._answered,
            interruptions=arbiter.interruptions,
            unavailable=self._unavailable(now) if arbiter.ready else (),
        )
        if beat or state != self._state:
            self._state = state
            self._acting.send(replace(state, time=max(now, 0.0)))

    def _unavailable(self, now: float) -> tuple[str, ...]:
        return tuple(
            name
            for name, action in self._config.actions.items()
            if now < self._failed.get(name, -math.inf)
            or not all(self._outputs.reaches(step.command) for step in action.steps)
        )

    def health(self) -> list[Health]:
        reason = self._arbiter.reason
        if self._interlock.fault:
            return [Health("acting", "error", f"{reason}. Put it right, and arm again")]
        if not self._interlock.armed:
            return [Health("acting", "ok", "disarmed")]
        values = (("interruptions", self._arbiter.interruptions),)
        if reason:
            return [Health("acting", "warn", f"holding still: {reason}", values)]
        if hazards := self._interlock.inputs.hazards:
            return [Health("acting", "warn", f"at a hazard: {', '.join(hazards)}", values)]
        if absent := self._unavailable(self.process.clock.now()):
            return [Health("acting", "warn", f"nobody carries out {', '.join(absent)}", values)]
        return [Health("acting", "ok", "armed", values)]
