"""The steps that add sequences to a cause, and prune those that add nothing."""

import math
from dataclasses import replace

import numpy as np

from anticip_ros.core.events import missed
from anticip_ros.core.links.causes import Cause, Context
from anticip_ros.core.links.contexts import Contrast, Split
from anticip_ros.core.links.refit import ENOUGH_TRIALS, Refit
from anticip_ros.core.links.time_grid import SHORTEST_DELAY
from anticip_ros.core.sequences import Sequence

MOST_CONTEXTS = 6


class SequenceSearch(Refit):
    def extend(self, name: str, parent: str, rows: range) -> Context | None:
        """Add the sequence that best splits the hits of a context from its misses."""
        trials = self._trials[name]
        cause, context = trials.cause, trials.cause.context(parent)
        if context is None or len(cause.contexts) >= MOST_CONTEXTS:
            return None
        self._fit.solve(1)
        contrast = Contrast(self._history, trials, parent, [cause.contexts.index(context)])
        ranked = self._ranked(contrast, cause, rows) if contrast.is_mixed else []
        if not ranked or ranked[0][0] < 0:
            return None
        sequence = self._strictly_ordered(ranked[0][1].sequence)
        added = Context(sequence.name, parent, sequence)
        self._network.add_context(self._effect, cause, added)
        return added

    def verify(self, name: str, sequence: str, rows: range) -> None:
        """Fit a sequence's window again. Drop it if it adds nothing or another does better."""
        trials = self._trials[name]
        cause, context = trials.cause, trials.cause.context(sequence)
        if context is None or context.parent is None:
            return
        self._fit.solve(2)
        family = [
            index
            for index, each in enumerate(cause.contexts)
            if each.name in (sequence, context.parent) or each.parent == sequence
        ]
        contrast = Contrast(self._history, trials, context.parent, family)
        inside = np.count_nonzero(np.isfinite(trials.ends[sequence][contrast.members]))
        is_scarce = min(inside, len(contrast.members) - inside) < ENOUGH_TRIALS
        if is_scarce and self._is_partial and context.established:
            return  # An avoided punishment leaves no counter-examples: no reason to forget it.
        split = contrast.best_window(self._added_row(context), context.comes_after)
        context.sequence = self._strictly_ordered(split.sequence)
        self._network.publish(sequence)
        trials = self._trials_of(cause)
        joined = np.flatnonzero(np.isfinite(trials.ends[sequence][contrast.members]))
        split = split._replace(evidence=contrast.evidence(joined, split.sequence))
        merit = self._merit(contrast, cause, split)
        alternatives = [
            m for m, each in self._ranked(contrast, cause, rows) if each.helps == split.helps
        ]
        # A candidate that only tells new trials from old must not replace an established one.
        lead = 2 + context.established * contrast.change_evidence()
        if merit < -1.5 or (alternatives and alternatives[0] > merit + lead):
            self._network.remove_context(self._effect, cause, context)
            return
        context.evidence = split.evidence
        certain = (self._establish - self._admit) / 2
        context.established = merit >= certain - 3 * (context.established and not self._is_final)
        self._fit_with(trials, instead_of=[cause]).solve(3)
        self._adopt(trials)

    def _strictly_ordered(self, sequence: Sequence) -> Sequence:
        """States that change together make no sequence, in whichever order they are given."""
        meaning = self._method.world.meaning
        if meaning(sequence.first).is_state and meaning(sequence.second).is_state:
            return replace(sequence, earliest=max(sequence.earliest, SHORTEST_DELAY))
        return sequence

    def _ranked(self, contrast: Contrast, cause: Cause, rows: range) -> list[tuple[float, Split]]:
        """The sequences that the cause does not have yet, each with its merit, the best first."""
        actions = self._method.actions
        splits = contrast.best_splits(
            rows, lambda name: 3 if name in actions else self._admit + 1.5
        )
        new = [each for each in splits if not cause.context(each.sequence.name)]
        merits = [(self._merit(contrast, cause, each), each) for each in new]
        return sorted(merits, key=lambda each: -each[0])

    def _merit(self, contrast: Contrast, cause: Cause, split: Split) -> float:
        """By how many nats a sequence passes the bar. The robot's own actions are likelier."""
        actions, effect = self._method.actions, self._effect.name
        if split.other in actions:
            return split.evidence - math.log(len(actions))
        if not self._priors.may_qualify(split.other, cause.name, effect):
            return -math.inf
        if split.other == missed(effect) or (split.other == effect and split.helps):
            return -math.inf  # "It worked last time" is for `Reliability` to follow.
        # What an action follows changes as the robot learns, and that is no change of the world.
        drift = 0.0 if cause.name in actions else contrast.change_evidence()
        return split.evidence - drift - self._admit - 0.7
