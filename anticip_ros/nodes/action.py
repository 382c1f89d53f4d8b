"""The action node: carries out decisions and reflexes, and stops the robot when in doubt."""

import math
import time
from collections.abc import Callable
from dataclasses import replace
from typing import Any

from anticip_ros.core.events import Event
from anticip_ros.nodes.base import BaseNode, Outlet
from anticip_ros.nodes.drive import Drive
from anticip_ros.nodes.messages import ACTING, ACTION_NODE, DECISIONS, EVENTS, INPUTS
from anticip_ros.nodes.outputs import Outputs
from anticip_ros.nodes.process import Process
from anticip_ros.runtime.action_executor import ActionExecutor
from anticip_ros.runtime.clocks import PAUSED, SimClock
from anticip_ros.runtime.interlock import Interlock
from anticip_ros.runtime.reports import Acting, Decided, Events, Health, Inputs
from anticip_ros.storage.acting_config import Action, Call, Velocity

CONNECT_PERIOD = 0.5
ARMING_PATIENCE = 5.0
"""Real seconds within which all must be well after a call to arm, or the call lapses."""
RETRY_AFTER = 5.0
"""Seconds for which an action is left alone after its service has failed."""
REFLEX_LIFE = 5.0
"""Seconds after which an event is too old to set a reflex off."""


class ActionNode(BaseNode):
    def __init__(self, process: Process) -> None:
        super().__init__(ACTION_NODE, process)
        self._config = config = self.read_config().acting
        armed = self.setting("armed", False, "Arm once all is well. Later, call anticip/arm.")
        self._interlock = Interlock(config.safety, process.clock)
        self._actions = ActionExecutor(config.cruise)
        self._outputs = Outputs(self, config.commands)
        self._velocities = [each for each in config.commands if isinstance(each, Velocity)]
        simulated = isinstance(process.clock, SimClock)
        patience = config.safety.clock_timeout if simulated else config.safety.node_timeout
        self._drive = Drive(self, config.base, config.limits, patience)
        self._connect_at = 0.0
        self._reason = "disarmed"
        self._answered = 0.0
        self._interruptions = 0
        self._reflex = ""
        """The event whose reflex is still to start."""
        self._give_up_call: Callable[[], None] | None = None
        self._call_answers = 0.0
        self._failed: dict[str, float] = {}
        self._state = Acting(0.0)
        self._events, self._acting = Outlet(self, EVENTS), Outlet(self, ACTING)
        process.listen(self, DECISIONS, self._on_decision)
        process.listen(self, INPUTS, self._on_inputs)
        if config.reflexes:
            process.listen(self, EVENTS, self._on_events)
        self.switch("anticip/arm", self._arm)
        if any(config.limits.applied_to(each) != each for each in self._velocities):
            self.get_logger().warning(f"Some velocities will be slowed to {config.limits}.")
        process.closers.append(lambda _: self._drive.close())
        if armed and config.commands:
            self._interlock.arm(patience=math.inf)

    def _arm(self, armed: bool) -> tuple[bool, str]:
        if armed and not self._config.commands:
            return False, "There is nothing to arm: the config has no actions, reflexes or cruise."
        if armed:
            self._interlock.arm(ARMING_PATIENCE)
        else:
            self._interlock.disarm()
        self._connect_at = 0.0
        self._update()
        if not self._interlock.armed:
            return not armed, f"{self._reason[0].upper()}{self._reason[1:]}."
        return True, f"Armed, and waiting: {self._reason}." if self._reason else "Armed."

    def tick(self, now: float, beat: bool) -> None:
        self._update(beat)

    def on_jump(self) -> None:
        self._interlock.on_jump()
        self._failed.clear()
        self._update()

    def _on_inputs(self, inputs: Inputs) -> None:
        if self._interlock.hear_perception(inputs):
            self._update()

    def _on_events(self, batch: Events) -> None:
        for name, moment in batch.events:
            fresh = abs(self.process.clock.now() - moment) <= REFLEX_LIFE
            if name in self._config.reflexes and fresh and self._interlock.armed:
                self._reflex = name
                self._cancel()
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
            self._start(decided.action, action, now, decided)
        else:
            self._answered = decided.time
        self._update()

    def _start(self, name: str, action: Action, now: float, decided: Decided | None) -> None:
        """A decision becomes an event once the command has gone out, or its call has succeeded."""

        def confirm(response: Any = None) -> None:
            self._cancel_call()
            if response and not response.success:
                self._fail(name, response.message)
            elif decided:
                self._events.send(Events(self.name, now, (Event(name, now),)))
            if response:
                self._update()

        self._actions.start(name, action, now)
        self._call_answers = decided.time if decided else self._answered
        command = action.steps[0].command
        self._perform(now)
        if isinstance(command, Call):
            self._give_up_call = self._outputs.call(command, confirm)
        else:
            self._answered = self._call_answers
            confirm()

    def _cancel_call(self) -> None:
        if self._give_up_call:
            self._give_up_call()
            self._give_up_call, self._answered = None, self._call_answers

    def _cancel(self) -> None:
        self._cancel_call()
        self._actions.cancel()

    def _fail(self, name: str, why: str) -> None:
        self.get_logger().warning(f"{name} was not carried out: {why}")
        self._failed[name] = self.process.clock.now() + RETRY_AFTER
        self._cancel()

    def _update(self, beat: bool = False) -> None:
        now = self.process.clock.now()
        self._reason = self._interlock.reason(self._drive_fault() if self._interlock.armed else "")
        if self._reason == PAUSED:  # So is the world: the action goes on when that does.
            self._drive.command(None, now)
        elif self._reason:
            self._halt(now)
        elif event := self._reflex:
            self._reflex = ""
            self._start(f"reflex({event})", self._config.reflexes[event], now, None)
        else:
            self._perform(now)
        self.process.wake_by(min(self._drive.repeat_at, self._actions.step_ends))
        self._report(now, beat)

    def _connect(self) -> None:
        self._outputs.connect()
        if self._velocities:
            self._drive.connect()
        self._connect_at = time.monotonic() + CONNECT_PERIOD

    def _drive_fault(self) -> str:
        if time.monotonic() >= self._connect_at:
            self._connect()
        if self._velocities and self._drive.trouble():
            self._drive.connect()  # What we knew of the base's subscribers may be out of date.
            return self._drive.trouble()
        return ""

    def _halt(self, now: float) -> None:
        interrupted = self._drive.moving or self._drive.stalled or self._actions.doing
        self._drive.command(None, now)
        self._reflex = ""
        if interrupted:
            self._interruptions += 1
            self._cancel()
            self.get_logger().info(f"Stopped: {self._reason}.")

    def _perform(self, now: float) -> None:
        doing = self._actions.doing
        for message in self._actions.advance(now):
            self._outputs.publish(message)
        if self._give_up_call and not self._actions.doing:
            self._fail(doing, "its service did not answer within its duration")
        self._drive.command(self._actions.velocity, now)

    def _report(self, now: float, beat: bool) -> None:
        ready = not self._reason and not self._actions.doing
        state = Acting(
            time=0.0,
            armed=self._interlock.armed,
            ready=ready,
            doing=self._actions.doing,
            reason=self._reason,
            answered=self._answered,
            interruptions=self._interruptions,
            unavailable=self._unavailable(now) if ready else (),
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
        if self._interlock.fault:
            return [Health("acting", "error", f"{self._reason}. Put it right, and arm again")]
        if not self._interlock.armed:
            return [Health("acting", "ok", "disarmed")]
        values = (("interruptions", self._interruptions),)
        if self._reason:
            return [Health("acting", "warn", f"holding still: {self._reason}", values)]
        if absent := self._unavailable(self.process.clock.now()):
            return [Health("acting", "warn", f"nobody carries out {', '.join(absent)}", values)]
        return [Health("acting", "ok", "armed", values)]
