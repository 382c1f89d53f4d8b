"""One small step of revising the causes of an effect, from the kept history."""

import math

import numpy as np

from anticip_ros.core.default.causes import Cause, Context
from anticip_ros.core.default.contexts import Contrast, Split
from anticip_ros.core.default.delays import Delays
from anticip_ros.core.default.effects import Effect
from anticip_ros.core.default.evidence import Baseline, Finding
from anticip_ros.core.default.fitting import SPAN, Fit, Trials
from anticip_ros.core.default.lattice import ROUNDING, SHORTEST_DELAY
from anticip_ros.core.default.network import Network
from anticip_ros.core.default.pending import Trial
from anticip_ros.core.default.reliability import Reliability
from anticip_ros.core.default.screening import Lead, screen
from anticip_ros.core.events import missed
from anticip_ros.core.method import Method
from anticip_ros.core.sequences import Sequence

MOST_CAUSES = 12
MOST_CONTEXTS = 6
LEADS_TESTED = 3
SCREEN_MARGIN = 3.0
"""A window's score must pass the admission bar by this, since the test charges for the search."""
ENOUGH_TRIALS = 10
"""Once history has been dropped, what is known outweighs fewer trials than this."""


class Review:
    def __init__(self, method: Method, network: Network, effect: Effect, now: float) -> None:
        self._method, self._network, self._effect, self._now = method, network, effect, now
        self._history = history = network.history
        rows = [effect.row, *(cause.row for cause in effect.causes.values())]
        rows += [self._other_row(each) for c in effect.causes.values() for each in c.contexts[1:]]
        self._since = max(history.complete_since(row) for row in rows)
        self._effects = history.occurrences(effect.row, self._since)
        if len(self._effects) > SPAN:
            self._since, self._effects = self._effects[-SPAN - 1], self._effects[-SPAN:]
        self._lived = max(history.lived_since(self._since), SHORTEST_DELAY)
        self._trials = {name: self._trials_of(cause) for name, cause in effect.causes.items()}
        self._fit = self._fit_of(list(self._trials.values()))

        types = max(len(history.names), 4)
        self._admit = math.log(types) + 0.5
        """The evidence at which one of so many candidates is more likely real than not."""
        looks = 1 + effect.reviews / 4
        self._establish = math.log(types**2 * looks / method.settings.false_link_rate)
        """The evidence that chance is unlikely to reach for any pair, however long the run."""

    def discover(self, rows: range) -> Lead | None:
        """Admit the best new cause of what is unexplained. Returns its lead."""
        fit, effect = self._fit, self._effect
        fit.solve(2)
        self._count_background(fit)
        if fit.unexplained.sum() < 2 or len(effect.causes) >= MOST_CAUSES:
            return None
        baseline = None
        found: list[tuple[Finding, Lead]] = []
        least = self._admit + SCREEN_MARGIN
        leads = screen(self._history, rows, self._effects, fit.unexplained, self._since, least)
        for lead in leads[:LEADS_TESTED]:
            baseline = baseline or Baseline(self._history, self._effects, fit.unexplained, fit.rate)
            found.append((self._weigh(baseline, lead), lead))
        found = [each for each in found if each[0].evidence >= self._admit]
        if not found:
            return None
        finding, lead = max(found, key=lambda each: each[0].evidence)
        known = self._trials.get(self._history.names[lead.row])
        if known:
            self._widen(known, finding)
        else:
            self._network.add_cause(effect, self._new_cause(lead.row, finding))
        return lead

    def tune(self, name: str) -> None:
        """Fit a cause's delays and chances again, weigh it, and drop it if it adds nothing."""
        trials, fit = self._trials[name], self._fit
        cause, is_new = trials.cause, not trials.cause.delays.support
        fit.solve(2)
        resting = self._since > 0 and trials.shares.sum() < ENOUGH_TRIALS
        if resting and cause.plain.established:
            return  # Kept as it is, so that it is back at once if the world returns to it.
        for _ in range(2 if is_new else 1):
            trials.refit_delays(fit.step)
            fit.solve(3)
        delays = trials.delays
        baseline = Baseline(self._history, self._effects, *fit.without(trials))
        evidence = baseline.weigh(trials.times, delays.start, delays.end, self._admit).evidence
        if evidence < self._admit - 1:
            self._network.remove_cause(self._effect, cause, self._now)
            return
        plain = cause.plain
        plain.evidence = evidence
        plain.established = evidence >= (self._admit + 3 if plain.established else self._establish)
        cause.lean = 1.0 if plain.established else 1 / (1 + math.exp(self._admit + 1 - evidence))
        self._adopt(trials, reopen=is_new)
        self._count_background(fit)

    def rival(self, name: str, rows: range, turn: int) -> Lead | None:
        """Another event that precedes most of what this cause explains; a different one by turns."""
        self._fit.solve(1)
        trials, recent = self._trials[name], slice(-64, None)
        claimed = trials.explained(trials.shares)[recent]
        weights = claimed + self._fit.unexplained[recent]
        since = self._since if len(weights) == len(self._effects) else self._effects[-65]
        leads = screen(self._history, rows, self._effects[recent], weights, since, self._admit + 5)
        rivals = [
            lead
            for lead in leads
            if self._history.names[lead.row] not in self._trials and lead.hits > 0.6 * claimed.sum()
        ]
        return rivals[turn % len(rivals)] if rivals else None

    def contest(self, name: str, lead: Lead) -> bool:
        """Replace a cause by its rival if that explains more. This removes chains and forks."""
        held, fit = self._trials[name], self._fit
        if self._history.names[lead.row] in self._trials:
            return False
        fit.improve(held, 1)
        finding = self._weigh(Baseline(self._history, self._effects, *fit.without(held)), lead)
        if finding.evidence < self._admit:
            return False
        rival = self._trials_of(self._new_cause(lead.row, finding))
        other = self._fit_of([rival, *(each for each in fit.trials if each is not held)])
        other.improve(rival, 2)
        gain = other.likelihood - rival.optimism - fit.likelihood + held.optimism
        gain += (self._admit + 3) * (len(held.cause.contexts) - 1)
        # Between equals, the nearer event is the cause.
        nearer = self._distance(rival) < self._distance(held)
        own_rhythm = self._effect.name in (name, rival.cause.name)
        margin = 1 + (0.1 if own_rhythm else 0.02) * held.shares.sum()
        if gain < (-margin if nearer else margin):
            return False
        self._network.remove_cause(self._effect, held.cause, self._now)
        rival.cause.delays = Delays(rival.delays.edges, rival.delays.cumulative)
        rival.cause.plain.fitted = float(rival.chances[0])
        self._network.add_cause(self._effect, rival.cause)
        return True

    def extend(self, name: str, parent: str, rows: range) -> bool:
        """Add the sequence that best splits the hits of a context from its misses."""
        trials = self._trials[name]
        cause, context = trials.cause, trials.cause.context(parent)
        if context is None or len(cause.contexts) >= MOST_CONTEXTS:
            return False
        self._fit.solve(2)
        contrast = Contrast(self._history, trials, parent, [cause.contexts.index(context)])
        if not contrast.is_mixed:
            return False
        for split in contrast.best_splits(rows, {missed(self._effect.name)}):
            if split.evidence >= self._bar(split) and not cause.context(split.sequence.name):
                added = Context(split.sequence.name, parent, evidence=split.evidence)
                self._network.add_context(self._effect, cause, added, split.sequence)
                return True
        return False

    def verify(self, name: str, sequence: str, rows: range) -> bool:
        """Fit a sequence's window again. Drop it if it adds nothing or another does better."""
        trials = self._trials[name]
        cause, context = trials.cause, trials.cause.context(sequence)
        known = self._method.sequences.get(sequence)
        if context is None or context.parent is None or known is None:
            return True
        self._fit.solve(3)
        family = [
            index
            for index, each in enumerate(cause.contexts)
            if each.name in (sequence, context.parent) or each.parent == sequence
        ]
        contrast = Contrast(self._history, trials, context.parent, family)
        inside = np.flatnonzero(~np.isnan(trials.ends[sequence][contrast.members]))
        scarce = min(len(inside), len(contrast.members) - len(inside)) < ENOUGH_TRIALS
        if scarce and self._since > 0 and context.established:
            return True
        split = contrast.best_window(self._other_row(context), known.second != context.parent)
        better = [
            other
            for other in contrast.best_splits(rows, {missed(self._effect.name)})
            if other.evidence - self._bar(other) > split.evidence - self._bar(split) + 1
            and not cause.context(other.sequence.name)
        ]
        if better or split.evidence < self._bar(split) - 1.5:
            self._network.remove_context(self._effect, cause, context)
            return False
        if self._network.users(sequence) == 1:
            self._method.sequences.add(split.sequence)
        context.evidence = split.evidence
        certain = self._bar(split) + (self._establish - self._admit) / 2 + 1
        context.established = split.evidence >= certain - 3 * context.established
        trials = self._trials_of(cause)
        self._fit_of([trials, *(t for t in self._fit.trials if t.cause is not cause)]).solve(3)
        self._adopt(trials, reopen=False)
        return True

    def _bar(self, split: Split) -> float:
        """The evidence that admits a sequence. The robot's own actions are likelier suspects."""
        actions = self._method.actions
        return math.log(len(actions)) if split.other in actions else self._admit + 0.7

    def _distance(self, trials: Trials) -> float:
        """An event's own rhythm counts as near, so that only a cue close to it takes its place."""
        return trials.delays.typical * (0.51 if trials.cause.name == self._effect.name else 1)

    def _widen(self, trials: Trials, finding: Finding) -> None:
        """Give a known cause a further peak, if that explains more."""
        before = self._fit.likelihood
        share = finding.chance / (finding.chance + trials.shares.sum() / len(trials.times))
        peak = Delays.uniform(finding.shortest, finding.longest)
        widened = self._trials_of(
            trials.cause, trials.delays.mixed(peak, min(max(share, 0.05), 0.95))
        )
        other = self._fit_of([widened, *(each for each in self._fit.trials if each is not trials)])
        other.improve(widened, 1)
        if other.likelihood - widened.optimism > before + self._admit:
            self._adopt(widened, reopen=False)

    def _adopt(self, trials: Trials, reopen: bool) -> None:
        """Make the fitted figures the ones that forecasts use."""
        cause, history = trials.cause, self._history
        cause.delays = trials.delays
        running = history.in_open_episode(trials.times) & (trials.room <= cause.delays.end)
        pending = self._effect.pending.trials
        if not reopen:
            oldest = min((each.time for each in pending if each.cause is cause), default=math.inf)
            running = history.in_open_episode(trials.times) & (
                trials.room <= self._now - oldest + ROUNDING
            )
        for index, context in enumerate(cause.contexts):
            ratios = trials.ratios[(trials.context == index) & ~running]
            if self._since == 0 or len(ratios) >= min(
                context.reliability.trials, ENOUGH_TRIALS * 3
            ):
                context.reliability = Reliability.after(ratios, self._method.settings.change_rate)
            context.fitted = float(trials.chances[index])
            if context.parent:
                joined, parents = (
                    np.count_nonzero(~np.isnan(trials.ends[name][-64:]))
                    for name in (context.name, context.parent)
                )
                context.share = joined / max(parents, 1)
                leads = np.sort(trials.ends[context.name] - trials.times)
                if count := np.count_nonzero(~np.isnan(leads)):
                    context.lead, context.longest_lead = leads[[count // 2, count - 1]].tolist()
        for index in np.flatnonzero(running) if reopen else ():
            time = history.callers_time(float(trials.times[index]))
            fired = max(float(trials.ratios[index] - 1 + trials.elapsed[index]), 1e-9)
            trial = Trial(cause, cause.plain, time, time + cause.delays.end + ROUNDING, fired)
            self._network.open(self._effect, trial)

    def _count_background(self, fit: Fit) -> None:
        doubted = sum((1 - each.cause.lean) * float(each.shares.sum()) for each in fit.trials)
        effect = self._effect
        effect.count, effect.unexplained = (
            len(self._effects),
            float(fit.unexplained.sum()) + doubted,
        )
        effect.counted_since = self._history.lived - self._lived

    def _weigh(self, baseline: Baseline, lead: Lead) -> Finding:
        times = self._history.occurrences(lead.row, self._since - lead.shortest)
        return baseline.weigh(times, lead.shortest, lead.longest, self._admit)

    def _new_cause(self, row: int, finding: Finding) -> Cause:
        name, width = self._history.names[row], finding.longest - finding.shortest
        around = Delays.uniform(max(finding.shortest - width, 0), finding.longest + width)
        delays = Delays.uniform(finding.shortest, finding.longest).mixed(around, 0.2)
        return Cause(name, row, delays, [Context(name, fitted=min(max(finding.chance, 0.02), 0.9))])

    def _sequence(self, context: Context) -> Sequence:
        sequence = self._method.sequences.get(context.name)
        assert sequence is not None
        return sequence

    def _other_row(self, context: Context) -> int:
        """The history row of the event that a sequence adds to its parent."""
        sequence = self._sequence(context)
        other = sequence.first if sequence.second == context.parent else sequence.second
        return self._network.effects[other].row

    def _trials_of(self, cause: Cause, delays: Delays | None = None) -> Trials:
        trials = Trials(cause, delays or cause.delays, self._history, self._since, self._effects)
        for index, context in enumerate(cause.contexts[1:], start=1):
            others = self._history.occurrences(self._other_row(context))
            trials.join(index, self._sequence(context), others)
        return trials

    def _fit_of(self, trials: list[Trials]) -> Fit:
        return Fit(self._effects, self._lived, trials, self._history.lattice.step)
