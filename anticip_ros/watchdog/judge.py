"""Follows every trial of a model's links, and reports those that go wrong."""

import heapq
import math
from collections import defaultdict
from dataclasses import dataclass

from anticip_ros.core.memory import ShortTermMemory
from anticip_ros.core.sequences import Sequences
from anticip_ros.core.states import (
    MOTIONS,
    SILENT,
    States,
    is_command,
    is_echo,
    is_motion,
    source_of,
)
from anticip_ros.watchdog.alarms import Alarm
from anticip_ros.watchdog.norms import Norm, Promise
from anticip_ros.watchdog.promises import Promises
from anticip_ros.watchdog.rulebook import Key, Rulebook

PATIENCE = 0.65
"""Seconds past its usual time that a late event has to come, before it is called missing."""
SETTLING = 1.0
"""A command this soon after the start may have been carried out before it."""
MOST_OPEN_TRIALS = 100
USUAL_SILENCES = 3


@dataclass(eq=False)
class Trial:
    key: Key
    norm: Norm
    began: float
    is_overdue: bool = False
    was_reported: bool = False
    came_early: float | None = None


class Judge:
    def __init__(self, promises: Promises, rulebook: Rulebook) -> None:
        self._states = States()
        self._memory = ShortTermMemory()
        self._follow(promises, rulebook)
        self.new_episode()

    def _follow(self, promises: Promises, rulebook: Rulebook) -> None:
        self._promises, self._rulebook = promises, rulebook
        self._states.groups = promises.groups
        self._sequences = Sequences(self._memory)
        self._sequences.restore(promises.sequences)

    def new_episode(self) -> None:
        """Forget what is pending. Time may start anywhere again."""
        self._states.clear()
        self._memory.clear()
        self._open: dict[str, list[Trial]] = defaultdict(list)
        self._deadlines: list[tuple[float, int, Trial]] = []
        self._scheduled = 0
        self._excused: dict[str, float] = {}
        self._misses: dict[object, int] = defaultdict(int)
        self._suspicion: dict[str, tuple[float, float]] = {}
        self._start = math.inf

    @property
    def due(self) -> float:
        """The earliest time at which `advance` may raise an alarm."""
        return self._deadlines[0][0] if self._deadlines else math.inf

    def observe(self, event: str, time: float) -> list[Alarm]:
        """Take in an event. Returns the alarms up to its time."""
        alarms = self.advance(time)
        if event in self._promises.silences or event.endswith(f"/{SILENT}"):
            alarms += self._silence(event, time)
        if self._open.get(event):
            alarms += self._settle(event, time)
        previous, since = self._states.holding(event)
        self._states.enter(event, time)
        if is_motion(event):
            self._withdraw(event, previous, time)
        self._expect(event, time, time - since if is_motion(event) else math.inf)
        return alarms

    def advance(self, time: float) -> list[Alarm]:
        """Let time pass. Returns the alarms for what has not come."""
        self._start = min(self._start, time)
        alarms: list[Alarm] = []
        while self._deadlines and self._deadlines[0][0] < time:
            deadline, _, trial = heapq.heappop(self._deadlines)
            if trial in self._open[trial.norm.effect]:
                alarms += self._overdue(trial, deadline)
        return alarms

    def on_outcome(self, key: Key, delay: float | None) -> None:
        """Is told how each trial ends: its delay, or None for a miss."""

    def _expect(self, cause: str, time: float, calm_for: float) -> None:
        completed = self._sequences.completed_by(cause, time)
        if cause in self._promises.counts or self._sequences.get(cause):  # Bounded, in a flood.
            self._memory.store(cause, time)
        for promise in self._rulebook.of_cause.get(cause, ()):
            effect = promise.effect
            state, trials = self._states.holding(effect)[0], self._open[effect]
            if self._is_moot(promise, time) or state == effect or len(trials) >= MOST_OPEN_TRIALS:
                continue
            norm = self._rulebook.norm(key := (cause, effect, state))
            # While the motion before is still under way, there is no telling what will come when.
            is_calm = calm_for > 1.5 * norm.delay
            if is_calm and time + norm.shortest > self._excused.get(effect, -math.inf):
                trials.append(trial := Trial(key, norm, time))
                self._schedule(trial, max(norm.latest, norm.delay + PATIENCE))
        for effect, reach in self._promises.averted_by.get(cause, ()):
            self._excused[effect] = time + reach
            self._open[effect].clear()
        for name, _ in completed:
            self._expect(name, time, calm_for)

    def _is_moot(self, promise: Promise, time: float) -> bool:
        """Whether a command says nothing of this effect. One from the start counts as obeyed."""
        if not is_command(promise.cause):
            return False
        is_joint = self._states.is_joint(promise.effect)
        if is_joint and self._states.is_combined(promise.cause, time - SETTLING):
            return True
        if time < self._start + SETTLING and is_echo(promise.cause, promise.effect):
            self._states.enter(promise.effect, time)
        return time < self._start + SETTLING

    def _schedule(self, trial: Trial, delay: float) -> None:
        self._scheduled += 1
        heapq.heappush(self._deadlines, (trial.began + delay, self._scheduled, trial))

    def _withdraw(self, motion: str, previous: str, time: float) -> None:
        """A motion that gives way before its effect was sure to come promises nothing."""
        for cause in (f"{source_of(motion)}/{state}" for state in MOTIONS):
            for promise in self._rulebook.of_cause.get(cause, ()):
                if cause == previous or (cause != motion and self._states.is_joint(promise.effect)):
                    trials = self._open[promise.effect]
                    trials[:] = [
                        trial
                        for trial in trials
                        if trial.norm.cause != cause or time - trial.began > trial.norm.longest
                    ]

    def _settle(self, effect: str, time: float) -> list[Alarm]:
        trials = self._open[effect]
        if effect in self._states.groups:
            # A state comes once for all of its causes, and is on time if it is for one of them.
            settled = [trial for trial in trials if not trial.is_overdue] or trials[-1:]
            trials.clear()
        else:
            settled = self._best_fits(trials, time)
            trials[:] = (trial for trial in trials if trial not in settled)
        explained = any(each.norm.earliest <= time - each.began for each in settled)
        if not explained and not settled:
            for trial in trials:
                trial.came_early = time
        alarms = [self._judge(trial, time, explained) for trial in settled]
        return [alarm for alarm in alarms if alarm]

    def _best_fits(self, trials: list[Trial], time: float) -> list[Trial]:
        """Of each cause's overlapping trials, the oldest that is on time; else one that is late."""
        fits: dict[str, Trial] = {}
        for trial in trials:
            if trial.norm.earliest <= time - trial.began <= trial.norm.latest:
                fits.setdefault(trial.norm.cause, trial)
        late = [trial for trial in trials if time - trial.began > trial.norm.latest]
        return list(fits.values()) or late[-1:]

    def _judge(self, trial: Trial, time: float, explained: bool) -> Alarm | None:
        norm, delay = trial.norm, time - trial.began
        if trial.is_overdue:
            return _mistimed(trial, time, time) if trial.was_reported else None
        self.on_outcome(trial.key, delay)
        self._misses[norm.run] = 0
        # One command moves several things, which all count as one piece of evidence.
        source = source_of(norm.effect) if is_motion(norm.effect) else norm.effect
        total, counted_until = self._suspicion.get(source, (0.0, -math.inf))
        suspicion = 0.0 if explained and delay < norm.earliest else norm.suspicion(delay)
        if suspicion and (trial.began >= counted_until or abs(suspicion) == 1):
            total = suspicion + (total if total * suspicion > 0 else 0.0)
            self._suspicion[source] = (total if abs(total) < 1 else 0.0, time)
            if abs(total) >= 1:
                remark = "" if abs(suspicion) == 1 else ", like those before it"
                return _mistimed(trial, time, time, remark)
        elif not suspicion and norm.clears(delay):
            self._suspicion.pop(source, None)
        return None

    def _overdue(self, trial: Trial, time: float) -> list[Alarm]:
        norm = trial.norm
        if trial.is_overdue:
            self._open[norm.effect].remove(trial)
            return []
        trial.is_overdue = True
        self.on_outcome(trial.key, None)
        self._misses[norm.run] += 1
        misses = self._misses[norm.run]
        if misses >= norm.misses_to_alarm and trial.came_early is not None:
            self._open[norm.effect].remove(trial)
            return [_mistimed(trial, time, trial.came_early)]
        self._schedule(trial, max(2 * norm.latest, time - trial.began + PATIENCE))
        if misses < norm.misses_to_alarm:
            return []
        trial.was_reported = True
        run = f", {misses} times in a row" if misses > 1 else ""
        reason = f"{norm.effect} did not come {norm.delay:.3g} s after {norm.cause}{run}"
        return [_alarm(trial, time, "missing", reason)]

    def _silence(self, event: str, time: float) -> list[Alarm]:
        if (seen := self._promises.counts.get(event, 0)) >= USUAL_SILENCES:
            return []
        confidence = 1 / (1 + seen)
        reason = f"{event.removesuffix(f'/{SILENT}')} has stopped publishing"
        if event in self._promises.silences:
            reason = f"{event}: its topic has stopped publishing"
        return [Alarm(time, event, SILENT, "", confidence, reason)]


def _mistimed(trial: Trial, time: float, came: float, remark: str = "") -> Alarm:
    norm, delay = trial.norm, came - trial.began
    reason = f"{norm.effect} came {delay:.3g} s after {norm.cause}, not {norm.delay:.3g} s{remark}"
    return _alarm(trial, time, "late" if delay > norm.delay else "early", reason)


def _alarm(trial: Trial, time: float, kind: str, reason: str) -> Alarm:
    norm, began = trial.norm, trial.began
    return Alarm(
        time, norm.effect, kind, norm.cause, norm.confidence, reason, began, began + norm.delay
    )
