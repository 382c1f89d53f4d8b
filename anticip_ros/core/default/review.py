"""One small step of revising the causes of an effect, from the kept history."""

import math
from copy import copy

import numpy as np

from anticip_ros.core.default.causes import Cause, Context
from anticip_ros.core.default.contexts import Contrast, Split
from anticip_ros.core.default.delays import Delays
from anticip_ros.core.default.effects import Effect
from anticip_ros.core.default.evidence import Baseline, Finding, search_price
from anticip_ros.core.default.fitting import SPAN, Fit, Trials
from anticip_ros.core.default.lattice import ROUNDING, SHORTEST_DELAY
from anticip_ros.core.default.network import Network
from anticip_ros.core.default.pending import Trial
from anticip_ros.core.default.reliability import Reliability
from anticip_ros.core.default.screening import Lead, screen
from anticip_ros.core.events import missed
from anticip_ros.core.method import Method

MOST_CAUSES = 12
MOST_CONTEXTS = 6
LEADS_TESTED = 3
SCREEN_MARGIN = 3.0
"""A window's score must pass the admission bar by this, since the test charges for the search."""
HUNCH = 4.0
"""How far, in nats, a forecast may trust the fit beyond what the cautious test allows."""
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

    def discover(self, rows: range, eager: bool) -> Lead | None:
        """Admit the best new cause of what is unexplained. Returns its lead."""
        fit, effect = self._fit, self._effect
        fit.solve(2)
        self._count_background(fit)
        # By turns, look behind vague causes too: one of them must not hide a better one.
        unclaimed, rate = fit.without(fit.vague() if effect.reviews % 2 else [])
        if unclaimed.sum() < 1.5 or len(effect.causes) >= MOST_CAUSES:
            return None
        bar = self._admit - (HUNCH / 2 if eager and 4 < unclaimed.sum() < 24 else 0)
        least = bar + SCREEN_MARGIN
        leads = screen(self._history, rows, self._effects, unclaimed, self._since, least)
        baseline = Baseline(self._history, self._effects, unclaimed, rate)
        found = [(self._weigh(baseline, lead), lead) for lead in leads[:LEADS_TESTED]]
        found = [each for each in found if each[0].evidence >= bar]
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
            trials.refit_delays(fit.step, fit.rate)
            fit.solve(3)
        plain = cause.plain
        plain.evidence = hunch = self._evidence(trials)
        plain.established = hunch >= (self._admit + 3 if plain.established else self._establish)
        if not plain.established:
            # A forecast may also count that few occurrences come without the cause.
            hunch = min(self._gain(trials), hunch + HUNCH)
        if hunch < self._admit - 1:
            self._network.remove_cause(self._effect, cause, self._now)
            return
        cause.lean = 1.0 if plain.established else 1 / (1 + math.exp(self._admit + 1 - hunch))
        self._adopt(trials, reopen=is_new)
        self._count_background(fit)

    def rival(self, name: str, rows: range, turn: int) -> Lead | None:
        """Another event that precedes most of what this cause explains; a different one by turns."""
        self._fit.solve(1)
        trials, recent = self._trials[name], slice(-64, None)
        claimed = trials.explained(trials.shares)[recent]
        weights = self._fit.without([trials])[0][recent]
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
        finding = self._weigh(Baseline(self._history, self._effects, *fit.without([held])), lead)
        if finding.evidence < self._admit:
            return False
        rival = self._trials_of(self._new_cause(lead.row, finding))
        other = self._fit_of([rival, *(each for each in fit.trials if each is not held)])
        other.improve(rival, 2)
        gain = other.likelihood - rival.optimism - fit.likelihood + held.optimism
        # Between equals, the nearer event is the cause. But an action that always answers a cue
        # looks no better than the cue, and was the cause when the two could be told apart.
        if self._involves_action(held.cause):
            nearer = False
        else:
            gain += (self._admit + 3) * (len(held.cause.contexts) - 1)
            nearer = self._distance(rival) < self._distance(held) or self._involves_action(
                rival.cause
            )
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
        for merit, split in self._ranked(contrast, cause, rows):
            if merit >= 0:
                added = Context(split.sequence.name, parent, split.sequence)
                self._network.add_context(self._effect, cause, added)
                return True
        return False

    def verify(self, name: str, sequence: str, rows: range) -> bool:
        """Fit a sequence's window again. Drop it if it adds nothing or another does better."""
        trials = self._trials[name]
        cause, context = trials.cause, trials.cause.context(sequence)
        if context is None or context.parent is None:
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
        split = contrast.best_window(self._other_row(context), context.comes_after)
        context.sequence = split.sequence
        self._network.publish(sequence)
        trials = self._trials_of(cause)
        inside = np.flatnonzero(~np.isnan(trials.ends[sequence][contrast.members]))
        split = split._replace(evidence=contrast.evidence(inside, split.sequence))
        merit = self._merit(contrast, cause, split)
        rivals = [m for m, each in self._ranked(contrast, cause, rows) if each.helps == split.helps]
        if merit < -1.5 or (rivals and rivals[0] > merit + 2):
            self._network.remove_context(self._effect, cause, context)
            return False
        context.evidence = split.evidence
        certain = (self._establish - self._admit) / 2 + 1
        context.established = merit >= certain - 3 * context.established
        self._fit_of([trials, *(t for t in self._fit.trials if t.cause is not cause)]).solve(3)
        self._adopt(trials, reopen=False)
        return True

    def _ranked(self, contrast: Contrast, cause: Cause, rows: range) -> list[tuple[float, Split]]:
        """The sequences that the cause does not have yet, each with its merit, the best first."""
        new = [each for each in contrast.best_splits(rows) if not cause.context(each.sequence.name)]
        return sorted(
            ((self._merit(contrast, cause, each), each) for each in new), key=lambda m: -m[0]
        )

    def _merit(self, contrast: Contrast, cause: Cause, split: Split) -> float:
        """By how many nats a sequence passes the bar. The robot's own actions are likelier."""
        actions, effect = self._method.actions, self._effect.name
        if split.other in actions:
            return split.evidence - math.log(len(actions))
        if split.other == missed(effect) or (split.other == effect and split.helps):
            return -math.inf  # "It worked last time" is for `Reliability` to follow.
        # What an action follows changes as the robot learns, and that is no change of the world.
        drift = 0.0 if cause.name in actions else contrast.change_evidence()
        return split.evidence - drift - self._admit - 0.7

    def _evidence(self, trials: Trials) -> float:
        """The evidence for a cause, over what the others explain."""
        fit, delays = self._fit, trials.delays

        def without(left_out: list[Trials]) -> float:
            baseline = Baseline(self._history, self._effects, *fit.without(left_out))
            return baseline.weigh(times, delays.start, delays.end, -HUNCH).evidence - price

        times, price = trials.times, 0.0
        active = trials.chances > trials.chances.max() / 3
        if active[trials.context].mean() < 0.6:
            # Occurrences that a sequence has made harmless say nothing against the cause.
            times = trials.times[active[trials.context]]
            own = self._method.actions
            price = sum(
                2 if c.added_event in own else self._admit + 2 for c in trials.cause.contexts[1:]
            )
        evidence = without([trials]) if len(times) else -math.inf
        vague = [each for each in fit.vague() if each is not trials]
        if vague and evidence < 3 * self._establish:
            # That test is too strict beside vague causes. Pass them over, and ask for a better fit.
            evidence = max(evidence, min(without([trials, *vague]), self._gain(trials)))
        return evidence

    def _gain(self, trials: Trials) -> float:
        """How much better the whole fit is with this cause than without it."""
        fit = self._fit
        rest = self._fit_of([copy(each) for each in fit.trials if each is not trials])
        rest.solve(6)
        delays = trials.delays
        price = search_price(delays.latest - delays.earliest, delays.latest)
        price += (self._admit + 3) * (len(trials.chances) - 1) + math.log(len(trials.times) + 1) / 2
        return fit.likelihood - trials.optimism - rest.likelihood - price

    def _involves_action(self, cause: Cause) -> bool:
        return any(context.added_event in self._method.actions for context in cause.contexts)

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
                context.share = int(joined) / max(int(parents), 1)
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
        return baseline.weigh(times, lead.shortest, lead.longest, self._admit - HUNCH / 2)

    def _new_cause(self, row: int, finding: Finding) -> Cause:
        name, width = self._history.names[row], finding.longest - finding.shortest
        around = Delays.uniform(max(finding.shortest - width, 0), finding.longest + width)
        delays = Delays.uniform(finding.shortest, finding.longest).mixed(around, 0.2)
        return Cause(name, row, delays, [Context(name, fitted=min(max(finding.chance, 0.02), 0.9))])

    def _other_row(self, context: Context) -> int:
        return self._network.effects[context.added_event].row

    def _trials_of(self, cause: Cause, delays: Delays | None = None) -> Trials:
        trials = Trials(cause, delays or cause.delays, self._history, self._since, self._effects)
        for index, context in enumerate(cause.contexts[1:], start=1):
            others = self._history.occurrences(self._other_row(context))
            trials.join(index, others)
        return trials

    def _fit_of(self, trials: list[Trials]) -> Fit:
        return Fit(self._effects, self._lived, trials, self._history.lattice.step)
