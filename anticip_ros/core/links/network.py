"""The learned causes of every effect, and the trials that are open between them."""

import heapq
import math
from copy import copy
from dataclasses import replace

from anticip_ros.codec import stored
from anticip_ros.core.links.association import MOST_OPEN_TRIALS, Trial
from anticip_ros.core.links.calibration import CalibrationTable
from anticip_ros.core.links.causes import SETTLED_SKEW, Cause, Context
from anticip_ros.core.links.censoring import SAMPLES_TO_SEE, SURE_HIT
from anticip_ros.core.links.effects import FIRM, Effect
from anticip_ros.core.links.history import History
from anticip_ros.core.links.numerics import TINY
from anticip_ros.core.links.priors import Priors
from anticip_ros.core.links.time_grid import ROUNDING
from anticip_ros.core.method import Method
from anticip_ros.core.variables import UNKNOWN, Variable

SKEW_RATE = 0.1
SKEW_URGENCY = 20
"""Delays that have shifted bring the next refit nearer by so many occurrences each."""
GRACE, GRACE_OF_DELAY = 0.05, 0.05
"""How long after its window an effect counts as missed: the larger of seconds and a share."""
WITHDRAWN_SHARE = 0.05
"""With more of its delays still to come, a trial that is withdrawn has not been missed."""
MOST_WITHHELD = 64


@stored("network", "_method history calibration effects _changed_at")
class Network:
    def __init__(self, method: Method) -> None:
        self._method = method
        self.history = History()
        self.calibration = CalibrationTable()
        self.effects: dict[str, Effect] = {}
        self._changed_at: dict[str, float] = {}
        """When each state took its present value."""
        self.rebuild()

    def rebuild(self) -> None:
        self.observed_types = sum(not effect.is_omission for effect in self.effects.values())
        """How many of the effects are not omissions."""
        self.awaited: dict[str, Effect] = {}
        """The effects that have open trials."""
        self._triggers: dict[str, list[tuple[Effect, Cause, Context]]] = {}
        self._expiries: list[tuple[float, str]] = []
        for effect in self.effects.values():
            for cause in list(effect.causes.values()):
                self.add_cause(effect, cause)
            for trial in effect.association.trials:
                self.awaited[effect.name] = effect
                heapq.heappush(self._expiries, (trial.expiry, effect.name))

    @property
    def change_rate(self) -> float:
        return 0.0 if self.history.is_pooling else float(self._method.settings.change_rate)

    def add_effect(self, name: str, row: int | None = None) -> Effect:
        row = self.history.add_type(name) if row is None else row
        effect = self.effects[name] = Effect(name, row, self.history, self._method.memory)
        self.observed_types += not effect.is_omission
        return effect

    def add_cause(self, effect: Effect, cause: Cause) -> None:
        effect.causes[cause.name] = cause
        for context in cause.contexts:
            self._register(effect, cause, context)

    def remove_cause(self, effect: Effect, cause: Cause, now: float) -> None:
        for trial in [each for each in effect.association.trials if each.cause is cause]:
            self._settle(effect, trial)
            self._close(effect, trial, now)
        for context in cause.contexts:
            self._unregister(context)
        del effect.causes[cause.name]

    def add_context(self, effect: Effect, cause: Cause, context: Context) -> None:
        # It outranks its parent, and yields to the siblings that were found before it.
        names = [each.name for each in cause.contexts]
        cause.contexts.insert(names.index(context.parent or cause.name) + 1, context)
        self._register(effect, cause, context)
        self.publish(context.name)

    def publish(self, name: str) -> None:
        """Have the `Anticipator` derive a sequence whenever one of the links that use it would."""
        windows = [each.sequence for _, _, each in self._triggers.get(name, ()) if each.sequence]
        if windows:
            earliest, latest = min(w.earliest for w in windows), max(w.latest for w in windows)
            self._method.sequences.add(replace(windows[0], earliest=earliest, latest=latest))
        else:
            self._method.sequences.remove(name)

    def remove_context(self, effect: Effect, cause: Cause, context: Context) -> None:
        for child in [each for each in cause.contexts if each.parent == context.name]:
            self.remove_context(effect, cause, child)
        cause.contexts.remove(context)
        self._unregister(context)
        for trial in effect.association.trials:
            if trial.context is context:
                trial.context = cause.context(context.parent) or cause.plain

    def _register(self, effect: Effect, cause: Cause, context: Context) -> None:
        triggers = self._triggers.setdefault(context.name, [])
        triggers.append((effect, cause, context))
        triggers.sort(key=lambda trigger: (trigger[0].row, trigger[1].row))

    def _unregister(self, context: Context) -> None:
        triggers = [each for each in self._triggers.pop(context.name) if each[2] is not context]
        if triggers:
            self._triggers[context.name] = triggers
        if context.sequence:
            self.publish(context.name)

    def explain(self, effect: Effect, time: float) -> float:
        """Share an occurrence among the open trials. Returns the part that none explains."""
        rate = effect.background.rate(time)
        shares = effect.association.share_out(time, rate) if effect.association.trials else {}
        unexplained = max(1 - sum(shares.values()), TINY)
        if effect.mixture:
            effect.mixture.note(time, rate / unexplained, shares, self._method.learning)
        answered = []
        for trial, share in shares.items():
            cause = trial.cause
            # It answers one trial of each cause: the oldest, so overlapping ones each get theirs.
            if trial.deadline is not None and cause not in answered:
                answered.append(cause)
                self._settle(effect, trial)
            if share > 0.5 and self._method.learning:
                longer = cause.delays.beyond(time - trial.time - self.history.grid.step / 2)
                cause.skew += SKEW_RATE * (longer - 0.5 - cause.skew)
                effect.unfitted += SKEW_URGENCY * (abs(cause.skew) > SETTLED_SKEW)
        return unexplained

    def trigger(self, event: str, time: float) -> None:
        """Open a trial for each effect of this event, or move one into this sequence's context."""
        for effect, cause, context in self._triggers.get(event, ()):
            if context.sequence is None:
                self.open(effect, Trial(cause, context, time, time + cause.delays.end + ROUNDING))
                continue
            lag = time - self._method.memory.traces[context.sequence.first].time
            if not context.sequence.earliest <= lag <= context.sequence.latest:
                continue
            for trial in reversed(effect.association.trials):
                if trial.cause is cause and context.parent in (cause.name, *trial.joined):
                    self._join(effect, trial, context, time)
                    break

    def change_state(self, variable: Variable, before: str, time: float) -> None:
        """Mask or unmask the trials of a state's own events."""
        world, before = self._method.world, before or variable.rest
        for effect in self.awaited.values():
            own, value = world.meaning(effect.name)
            if own.name == variable.name and value:
                for trial in effect.association.trials:
                    if before in (value, UNKNOWN):
                        self._mask(effect, trial, time)
                    if not world.can_happen(effect.name):
                        self._settle(effect, trial)
                    elif trial.deadline is None and time - trial.time < trial.cause.delays.earliest:
                        self._await(effect, trial)
        self._changed_at[variable.name] = time

    def withdraw(self, time: float) -> None:
        """End the trials whose cause had to last, once every change of that instant is in."""
        world = self._method.world
        lasting = [
            (effect, trial)
            for effect in self.awaited.values()
            for trial in effect.association.trials
            if trial.cause.must_last
        ]
        for effect, trial in lasting:
            cause = trial.cause
            axes = Priors(world, ()).other_axes(cause.name, effect.name)
            is_alone = all(world.states.get(each.name, each.rest) == each.rest for each in axes)
            if not (is_alone and world.holds(cause.name)):
                period = world.meaning(effect.name).variable.period
                seen_until = max(time - SAMPLES_TO_SEE * period, trial.time)
                if cause.delays.beyond(seen_until - trial.time) > WITHDRAWN_SHARE:
                    self._settle(effect, trial)
                self._method.outcomes.cancel(effect.name, trial, at=seen_until)
                self._conclude(effect, trial, seen_until)

    def _mask(self, effect: Effect, trial: Trial, until: float) -> None:
        """The effect could not be seen from its state's last change until this time."""
        if trial.cause.name != effect.name:
            state = self._method.world.meaning(effect.name).variable.name
            since, beyond = self._changed_at.get(state, -math.inf), trial.cause.delays.beyond
            hidden = max(beyond(since - trial.time) - beyond(until - trial.time), 0.0)
            trial.masked, trial.fired = trial.masked + hidden, trial.fired + hidden

    def withhold(self, effect: Effect, trial: Trial) -> None:
        """Take back what has been learned from a trial, and leave it out of later fits."""
        if self.history.is_open:
            moment = self.history.moment_of(trial.time)
            trial.cause.withheld = [*trial.cause.withheld[1 - MOST_WITHHELD :], moment]
        if trial.reliability_before:
            trial.context.reliability = trial.reliability_before
        elif trial in effect.association.trials:
            self._close(effect, trial, trial.time)

    def open(self, effect: Effect, trial: Trial) -> None:
        trials = effect.association.trials
        if len(trials) >= MOST_OPEN_TRIALS:
            self._settle(effect, trials[0])
            self._close(effect, trials[0], trial.time)
        trials.append(trial)
        self.awaited[effect.name] = effect
        heapq.heappush(self._expiries, (trial.expiry, effect.name))
        if not trial.fired:
            self._await(effect, trial)
            if self._method.outcomes.listener:
                self._method.outcomes.open(trial, trial.cause.name, effect.name, trial.time)

    def _join(self, effect: Effect, trial: Trial, context: Context, time: float) -> None:
        trial.joined.append(context.name)
        ranks = trial.cause.contexts
        if ranks.index(context) > ranks.index(trial.context):
            trial.context = context
            if time == trial.time and not context.comes_after:
                self._settle(effect, trial)  # The plain cause's expectation never held.
            if trial.deadline is None and trial.fired <= trial.masked:
                self._await(effect, trial)
            if context.established and (outcomes := self._method.outcomes).listener:
                outcomes.cancel(effect.name, trial)
                if trial.fired <= trial.masked:
                    outcomes.open(trial, context.name, effect.name, trial.time)

    def _await(self, effect: Effect, trial: Trial) -> None:
        cause, context = trial.cause, trial.context
        firm = context.reliability.chance >= FIRM and effect.is_announced_by(cause, context)
        firm = firm and self._method.world.can_happen(effect.name)
        if firm and self._method.settings.omissions and effect.name not in self._method.actions:
            grace = max(GRACE, GRACE_OF_DELAY * cause.delays.typical)
            latest = self.history.grid.ceil(cause.delays.latest)
            trial.deadline = trial.time + latest + grace
            self._method.omissions.expect(effect.name, trial.deadline)
            if trial.deadline > trial.expiry:
                trial.expiry = trial.deadline
                heapq.heappush(self._expiries, (trial.expiry, effect.name))

    def _settle(self, effect: Effect, trial: Trial) -> None:
        if trial.deadline is not None:
            self._method.omissions.settle(effect.name, trial.deadline)
            trial.deadline = None

    def expire(self, now: float) -> list[Effect]:
        """Close the trials whose time is up. Returns their effects."""
        touched = []
        while self._expiries and self._expiries[0][0] < now:
            expiry, name = heapq.heappop(self._expiries)
            effect = self.effects[name]
            for trial in list(effect.association.trials):
                if trial.expiry <= expiry:
                    self._conclude(effect, trial, expiry)
                    touched.append(effect)
        return touched

    def end_episode(self, now: float) -> None:
        for effect in list(self.awaited.values()):
            for trial in list(effect.association.trials):
                self._conclude(effect, trial, now)
        for effect in self.effects.values():
            effect.background.new_episode()
            if effect.mixture:
                effect.mixture.background.new_episode()
        self._expiries.clear()
        self._changed_at.clear()
        self.history.end_episode()

    def _conclude(self, effect: Effect, trial: Trial, time: float) -> None:
        world, is_over = self._method.world, time >= trial.expiry
        is_state = effect.name in world.meanings and world.meanings[effect.name].is_state
        if is_state and not world.can_happen(effect.name):
            self._mask(effect, trial, time)
        ratio = self._close(effect, trial, time)
        has_no_value = is_state and world.meanings[effect.name].variable.name not in world.states
        if not self._method.learning or has_no_value:
            return
        if is_state or trial.cause.must_last:
            seen = 1 - trial.cause.delays.beyond(time - trial.time) - trial.masked
            if not (is_over := seen > 0.5 or ratio > SURE_HIT):
                return
        reliability = trial.context.reliability
        if self._method.outcomes.listener:
            trial.reliability_before = copy(reliability)
        chance = reliability.chance
        worked = chance * ratio / (1 - chance + chance * ratio)
        if is_over and effect.is_announced_by(trial.cause, trial.context):
            self.calibration.record(chance, worked)
        is_in_doubt = effect.salient and not trial.context.established
        effect.unfitted += (1 - worked) * (1 if is_in_doubt else 0.2)
        reliability.update(ratio, self.change_rate)

    def _close(self, effect: Effect, trial: Trial, time: float) -> float:
        ratio = effect.association.close(trial, time)
        if not effect.association.trials:
            del self.awaited[effect.name]
        return ratio
