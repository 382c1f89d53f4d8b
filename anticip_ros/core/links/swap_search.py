"""The steps that replace a cause by a better one. They remove chains and forks."""

import math

import numpy as np

from anticip_ros.core.events import missed, missed_event
from anticip_ros.core.links.cause_search import RECENT, CauseSearch
from anticip_ros.core.links.causes import Cause
from anticip_ros.core.links.delays import Delays
from anticip_ros.core.links.evidence import Baseline
from anticip_ros.core.links.fitting import Trials
from anticip_ros.core.links.refit import ENOUGH_TRIALS
from anticip_ros.core.links.screening import Candidate

SAME_SHARPNESS = 1.5
"""Delays count as equally sharp within this factor."""


class SwapSearch(CauseSearch):
    def alternatives(self, name: str, rows: range) -> list[Candidate]:
        """The other events that precede most of what this cause explains."""
        self._fit.solve(1)
        trials = self._trials[name]
        enough = 0.6 * trials.explained(trials.shares)[-RECENT:].sum()
        candidates = self._screen(
            rows, self._fit.without([trials])[0], self._admit + 5, recent=True
        )
        names = self._history.names
        candidates = [
            x for x in candidates if x.hits > enough and self._may_challenge(names[x.row], name)
        ]
        return [
            x for x in candidates if self._is_later_action(names[x.row], trials.cause)
        ] or candidates

    def swap(self, name: str, candidate: Candidate) -> Cause | None:
        """Replace a cause by another candidate if that explains more."""
        held, fit = self._trials[name], self._fit
        actions, challenger = self._method.actions, self._history.names[candidate.row]
        # What the robot has tested by acting outranks what it has only watched.
        is_tested = any(c.established and c.added_event in actions for c in held.cause.contexts[1:])
        if not self._may_challenge(challenger, name) or (is_tested and challenger not in actions):
            return None
        allies = self._allies(name, challenger)
        for each in (held, *allies):
            fit.improve(each, 1)
        without = fit.without([held, *allies])
        finding = self._weigh(Baseline(self._history, self._effects, *without), candidate)
        if finding.evidence < self._admit:
            return None
        alternative = self._trials_of(self._new_cause(candidate.row, finding))
        losers = [each.cause for each in (held, *allies)]
        other = self._fit_with(alternative, instead_of=losers)
        other.improve(alternative, 2)
        if self._always_answers(held.cause, alternative):
            return None
        gain = other.likelihood - alternative.optimism - fit.likelihood + held.optimism
        gain += sum(each.optimism + self._admit + self._penalty(each) for each in allies)
        # Between equals, the nearer event is the cause. But an action that always answers a cue
        # looks no better than the cue, and was the cause when the two could be told apart.
        wins_ties = False
        if not self._involves_action(held.cause):
            gain += self._sequence_penalty(held.cause)
            wins_ties = self._is_nearer(alternative, held)
            wins_ties |= self._involves_action(alternative.cause)
        elif {name, challenger} <= actions:
            wins_ties = self._distance(alternative) < self._distance(held)
            if self._is_later_action(challenger, held.cause):
                # Both are needed, so timing alone decides. The winner will find its sequences.
                sharper = held.delays.interquartile_range / alternative.delays.interquartile_range
                gain = held.shares.sum() * math.log(SAME_SHARPNESS * sharper)
        against_rhythm = self._is_rhythm(held.cause) or self._is_rhythm(alternative.cause)
        margin = 1 + (0.1 if against_rhythm else 0.02) * held.shares.sum()
        if gain < (-margin if wins_ties else margin):
            return None
        for cause in losers:
            self._network.remove_cause(self._effect, cause, self._now)
        alternative.cause.delays = Delays(alternative.delays.edges, alternative.delays.cumulative)
        alternative.cause.plain.fitted = float(alternative.chances[0])
        self._network.add_cause(self._effect, alternative.cause)
        return alternative.cause

    def _may_challenge(self, challenger: str, name: str) -> bool:
        if self._prior(name).has_first_claim and not self._prior(challenger).has_first_claim:
            return False
        return challenger not in self._trials or self._is_cue_of(challenger, name)

    def _is_cue_of(self, cue: str, name: str) -> bool:
        event = missed_event(name) or name
        is_other = cue != event and self._effect.name not in (cue, event)
        return is_other and cue in self._network.effects[event].causes

    def _allies(self, name: str, cue: str) -> list[Trials]:
        """A cue's effect and its omission can stand in for it together, so both are swapped."""
        event = missed_event(name) or name
        allies = (event, missed(event), cue) if self._is_cue_of(cue, name) else ()
        return [self._trials[each] for each in allies if each != name and each in self._trials]

    def _always_answers(self, held: Cause, cue: Trials) -> bool:
        """Whether a proven action follows this cue so reliably that the kept history cannot say
        what the cue does alone. An effect may need the action and yet be timed by the cue."""
        actions = self._method.actions
        is_proven = held.name in actions and held.plain.established and self._is_partial
        if not is_proven or cue.cause.name in actions:
            return False
        waits = self._history.waits(range(held.row, held.row + 1), cue.times)
        return bool((waits > cue.delays.latest).sum() < ENOUGH_TRIALS)

    def _is_later_action(self, event: str, cause: Cause) -> bool:
        return {event, cause.name} <= self._method.actions and cause.waits_for(event)

    def _is_rhythm(self, cause: Cause) -> bool:
        return cause.is_rhythm or self._is_own_state(cause.name)

    def _is_nearer(self, one: Trials, other: Trials) -> bool:
        first, second = (self._method.world.meaning(each.cause.name) for each in (one, other))
        are_states = first.is_state and second.is_state
        change_together = are_states and np.isin(one.times, other.times).mean() > 0.5
        if change_together and not (self._is_rhythm(one.cause) or self._is_rhythm(other.cause)):
            return first.tie_break < second.tie_break
        return self._distance(one) < self._distance(other)

    def _distance(self, trials: Trials) -> float:
        """An event's own rhythm counts as near, so that only a cue close to it takes its place."""
        return trials.delays.typical * (0.51 if self._is_rhythm(trials.cause) else 1)
