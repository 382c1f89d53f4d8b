"""The anticipation node: learns from events, says what it expects, and decides."""

import math
import time

from std_msgs.msg import String
from std_srvs.srv import Trigger

from anticip_ros.core.events import Event
from anticip_ros.decision.agent import Agent
from anticip_ros.nodes.base import BaseNode, Outlet, starting_model
from anticip_ros.nodes.forecasts import Forecasts
from anticip_ros.nodes.messages import (
    ACTING,
    ACTION_NODE,
    ANTICIPATION_NODE,
    DECISIONS,
    EVENTS,
    INJECT,
    INJECT_DEPTH,
    OBSERVATIONS,
    PERCEPTION_NODE,
    SENSORS,
)
from anticip_ros.nodes.process import Process
from anticip_ros.nodes.pulse import Pulse
from anticip_ros.nodes.saving import ModelFile, Saver
from anticip_ros.runtime.deciding import Decider
from anticip_ros.runtime.fault_manager import FaultManager
from anticip_ros.runtime.pipeline import Pipeline
from anticip_ros.runtime.punishments import Punishments
from anticip_ros.runtime.rate_limiter import RateLimiter
from anticip_ros.runtime.reorder_buffer import BREAK, ReorderBuffer
from anticip_ros.runtime.reports import Acting, Events, Health, Observations, Sensors
from anticip_ros.runtime.stream_statistics import StreamStatistics

GATHER = 0.003
"""Others' events are handled in batches of this many seconds, so that a flood costs little."""
BACKLOG, SLICE = 50, 0.005
"""With this many events waiting, services and messages get a turn after this many seconds."""
CATCHING_UP = 1.0
"""Real seconds for the backlog at the end of an episode: launch soon kills a slow shutdown."""
REFRESH_PERIOD = 1.0
REFRESH_SHARE = 0.002
"""The share of real time that may go into looking over what has been learned."""
RECENT = 10.0
"""Real seconds for which dropped events keep their line on /diagnostics a warning."""


class AnticipationNode(BaseNode):
    def __init__(self, process: Process, live: bool = True) -> None:
        """If not `live`, it learns as `anticip learn` does: all that perception gives."""
        super().__init__(ANTICIPATION_NODE, process)
        config, path = self.read_config(), self.model_path()
        learning = self.setting("learning", True, "Learn. Later, call anticip/learn.")
        explore = self.setting("explore", True, "Try actions out, as far as the config allows.")
        seed = self.setting("seed", 0, "Seeds the agent's choices.", (0, 2**63 - 1))
        period = self.save_period()
        watchdog = self.setting("watchdog", True, "Report broken expectations on /diagnostics.")
        self._learn_faults = (not live) | self.setting(
            "learn_faults", False, "Go on learning while the watchdog has an alarm."
        )
        frame = self.setting("marker_frame", config.acting.base.frame, "The frame of the markers.")

        self._file = ModelFile(path, writing=learning)
        self.model = model = starting_model(path, config)
        if path:
            found = f"Going on from {len(model.links())} links" if path.exists() else "A new model"
            self.get_logger().info(f"{found}: {path.absolute()}")
        model.new_episode()
        acting = config.acting
        model.declare(acting.actions, acting.rewards)
        agent = None
        if acting.actions and live:
            agent = Agent(
                list(acting.actions),
                dict(acting.rewards),
                seed=seed,
                model=model,
                explore=explore and acting.explore,
                durations=acting.durations,
            )
        self.pipeline = Pipeline(model, agent, FaultManager(model) if watchdog else None)
        self.pipeline.learning, self.pipeline.learn_faults = learning, self._learn_faults
        self._decider = Decider(agent, acting)
        self._punishments = Punishments(acting.rewards)
        self._streams = StreamStatistics(model)
        self._buffer = ReorderBuffer()
        self._limiter = RateLimiter(
            self._buffer, model.counts, {*acting.actions, *acting.rewards, *acting.reflexes}
        )
        self._forecasts = Forecasts(self, model, frame)
        self._events, self._decisions = Outlet(self, EVENTS), Outlet(self, DECISIONS)
        self._pulse = Pulse(self._decisions, acting.safety.learner_timeout)
        if live and not process.sibling:
            self._pulse.start()
        self._live = live
        self._injected: list[Event] = []
        self._refresh_at, self._refreshed = 0.0, -1
        self._dropped, self._dropped_at = 0, -math.inf
        self._saver = Saver(self._file, period if live else 0.0, self.pipeline.snapshot)
        process.closers.append(self._close)
        process.listen(self, OBSERVATIONS, self._on_observations)
        process.listen(self, EVENTS, self._on_events)
        if live:
            process.listen(self, ACTING, self._on_acting)
            self.create_subscription(String, INJECT, self._on_inject, INJECT_DEPTH)
            process.listen(self, SENSORS, self._on_sensors)
        self.switch("anticip/learn", self._set_learning)
        self.create_service(Trigger, "anticip/new_episode", self._on_new_episode)

    def tick(self, now: float, beat: bool) -> None:
        self._saver.serve()
        if not self.process.clock.started:
            return
        if self._injected:
            self._events.send(Events(self.name, now, tuple(self._injected)))
            self._injected.clear()
        if self._decider.lost(now):
            self._buffer.put(Event(BREAK, now))
        self._think(now, beat)
        if beat:
            self._pulse.beat(now)  # After any decision, so it also says that there is no other.
            self._refresh()

    def on_jump(self) -> None:
        self.get_logger().warning("The clock has jumped, or we stalled. Starting a new episode.")
        self._end_episode()
        self._decider.reset()

    def _end_episode(self) -> None:
        deadline = time.monotonic() + (CATCHING_UP if self._live else math.inf)
        for event in self._buffer.release_all():
            if time.monotonic() < deadline:
                self.pipeline.take(event)
            else:
                self._buffer.dropped["they still waited when their episode ended"] += 1
        self.pipeline.new_episode()

    def _close(self, cleanly: bool) -> None:
        """After an exception the model may be half updated, so the last save stays."""
        self._pulse.close()
        if cleanly:
            self._end_episode()
        self._saver.close(save=cleanly)
        if cleanly:
            self.publish_health()

    def _on_observations(self, batch: Observations) -> None:
        now = self.process.clock.now()
        for observation in batch.observations:
            self._buffer.add(observation, now)
        if self.process.clock.started:
            self.pipeline.add_samples(batch.samples)
        self._buffer.keep_pace(PERCEPTION_NODE, batch.time, now)
        self._think_when_due(now)

    def _on_events(self, batch: Events) -> None:
        now = self.process.clock.now()
        if batch.source == ACTION_NODE:
            self._buffer.take(batch, now)
            self._think_when_due(now)
        elif batch.source not in (self.name, PERCEPTION_NODE):  # Its events come as observations.
            self._buffer.take(batch, now, self._limiter.admits)
            self.process.wake_within(GATHER)

    def _think_when_due(self, now: float) -> None:
        if self._buffer.next_release <= now:
            self._think(now)
        self.process.wake_by(self._buffer.next_release)

    def _on_inject(self, message: String) -> None:
        event = Event(message.data.strip(), self.process.clock.latest())
        if self._buffer.add(event, event.time, self._limiter.admits):
            self._injected.append(event)
            self.process.wake_within(GATHER)

    def _on_acting(self, acting: Acting) -> None:
        now = self.process.clock.now()
        if self._decider.hear(acting, now):
            self._buffer.put(Event(BREAK, now))

    def _on_sensors(self, report: Sensors) -> None:
        if self.pipeline.learning and not self.pipeline.paused:
            self._streams.hear(report)

    def _think(self, now: float, beat: bool = False) -> None:
        pipeline, fault_manager = self.pipeline, self.pipeline.faults
        observed, alarms = pipeline.observed, fault_manager and fault_manager.alarms
        # An armed robot breaks expectations on purpose, and must learn from that.
        pipeline.learn_faults = self._learn_faults or self._decider.armed
        pipeline.echoes_until = self._decider.echoes_until
        derived: list[Event] = []
        slice_ends, behind = time.monotonic() + SLICE, False
        for event in self._buffer.release(now, self._decider.hold(now)):
            derived += pipeline.take(event)
            if self._live and len(self._buffer) > BACKLOG and time.monotonic() > slice_ends:
                self.process.wake_within(SLICE / 50)
                behind = True
                break
        derived += pipeline.advance(self._buffer.settled)
        for event in self._punishments.due(self.model.world, self.model.now, self._decider.armed):
            derived += (event, *pipeline.take(event))
        changed = pipeline.observed != observed or bool(derived)
        if (changed or beat) and not behind:
            self._decide(now)
        self._forecasts.update(now, changed, beat)
        if derived:
            self._events.send(Events(self.name, now, tuple(derived)))
        if fault_manager and fault_manager.alarms != alarms:
            self.publish_health()
        if (release := self._buffer.next_release) > now:
            self.process.wake_by(max(release, now + GATHER))

    def _decide(self, now: float) -> None:
        advise = self._decisions.heard_outside
        if decided := self._decider.decide(now, self._buffer.settled, advise):
            self._decisions.send(decided)

    def _refresh(self) -> None:
        if (
            began := time.monotonic()
        ) < self._refresh_at or self._refreshed == self.pipeline.observed:
            return
        self._refreshed = self.pipeline.observed
        self._forecasts.offer(link.effect for link in self.model.links())
        self.pipeline.update_watchdog()
        self._refresh_at = began + max(REFRESH_PERIOD, (time.monotonic() - began) / REFRESH_SHARE)

    def _set_learning(self, learning: bool) -> tuple[bool, str]:
        self.pipeline.learning = learning
        if (
            learning
            and (fault_manager := self.pipeline.faults)
            and (fault_manager.faults or fault_manager.held_back)
        ):
            self._streams.accept(fault_manager.faults)
            fault_manager.accept()
            return True, "Learning, and taking what raised the alarms as the new normal."
        return True, "Learning." if learning else "Not learning."

    def _on_new_episode(self, _: Trigger.Request, response: Trigger.Response) -> Trigger.Response:
        self._buffer.put(Event(BREAK, self.process.clock.latest()))
        response.success, response.message = True, "Started a new episode."
        return response

    def health(self) -> list[Health]:
        lines = [self._file.health, self._events_health()]
        if self.pipeline.paused:
            text = "paused by a fault. If the change is meant, call anticip/learn with true"
            lines.append(Health("learning", "warn", text))
        else:
            lines.append(
                Health("learning", "ok", "learning" if self.pipeline.learning else "not learning")
            )
        if self.pipeline.faults:
            lines += self.pipeline.faults.health()
        return [*lines, self.clock_health()]

    def _events_health(self) -> Health:
        reasons = self._limiter.shed + self._buffer.dropped + self.pipeline.refused
        if reasons.total() != self._dropped:
            self._dropped, self._dropped_at = reasons.total(), time.monotonic()
        counts = (("observed", self.pipeline.observed), ("dropped", self._dropped))
        if time.monotonic() - self._dropped_at < RECENT:
            return Health("events", "warn", f"dropped some: {'; '.join(reasons)}", counts)
        return Health("events", "ok", "taking all in", counts)
