"""The steps that find, weigh and drop the causes of an effect."""

import math
from copy import copy

import numpy as np

from anticip_ros.core.events import missed
from anticip_ros.core.links.association import Trial
from anticip_ros.core.links.causes import Cause, Context
from anticip_ros.core.links.censoring import Occurrences
from anticip_ros.core.links.delays import Delays
from anticip_ros.core.links.evidence import NOTHING, Baseline, Finding, search_penalty
from anticip_ros.core.links.fitting import Trials
from anticip_ros.core.links.numerics import TINY, Floats, coin_evidence
from anticip_ros.core.links.priors import LONGEST_RESPONSE, Prior
from anticip_ros.core.links.refit import ENOUGH_TRIALS, Refit
from anticip_ros.core.links.screening import Candidate, partners, screen
from anticip_ros.core.links.time_grid import ROUNDING

MOST_CAUSES = 12
CANDIDATES_TESTED = 3
RECENT = 80
SCREEN_MARGIN, CASUAL_MARGIN = 3.0, 4.5
"""A window's score must pass the admission bar by this, as the test has a search penalty."""
MOST_EXTRA_LOG_ODDS = 4.0
"""How far, in nats, a forecast may trust the fit beyond what the cautious test allows."""
LASTING_EVIDENCE = 2.0
"""The nats from which a state's brief occurrences are taken to work less than its long ones."""
ONE_FOR_ONE = 0.8
"""A partner is a cause that works more often than this, and brings more than this of its effect."""


class CauseSearch(Refit):
    def discover(self, rows: range) -> Cause | None:
        """Admit the best new cause of what is unexplained."""
        fit, effect = self._fit, self._effect
        fit.solve(2)
        self._count_background()
        if self._meaning.is_motion and (command := self._discover_command(rows)):
            return command
        # Every third refit ignores vague causes, so that they cannot hide a better one.
        unclaimed, rate = fit.without(fit.vague() if effect.refits % 3 == 0 else [])
        count = float(unclaimed.sum())
        if count < 1.5 or len(effect.causes) >= MOST_CAUSES:
            return None
        bar = self._admit + (0 if effect.salient else 2)
        if effect.salient and 4 < count < 24:
            bar -= MOST_EXTRA_LOG_ODDS / 2
        # Every second refit screens only the recent past, where a new link stands out sooner.
        recent = effect.refits % 2 == 1 and len(self._effects) > 2 * RECENT
        recent = recent and not self._history.is_pooling
        # With a handful of occurrences, only a delay sharper than the screen can stand out.
        margin = (SCREEN_MARGIN if count >= 6 else 0) if effect.salient else CASUAL_MARGIN
        candidates = self._screen(rows, unclaimed, bar + margin, recent)
        baseline = Baseline(self._history, self._effects, unclaimed, rate)
        best, best_row = Finding(bar), None
        for candidate in candidates[:CANDIDATES_TESTED]:
            if (best_row is None or candidate.score > best.evidence) and (
                finding := self._weigh(baseline, candidate)
            ) > best:
                best, best_row = finding, candidate.row
        if best_row is None and effect.salient and count > ONE_FOR_ONE * len(unclaimed):
            best_row, best = self._partner(rows)
        if best_row is None:
            return None
        if known := self._trials.get(self._history.names[best_row]):
            self._widen(known, best)
            return None
        cause = self._new_cause(best_row, best)
        self._network.add_cause(effect, cause)
        return cause

    def _discover_command(self, rows: range) -> Cause | None:
        """A command has the first claim to the motion that it asks for."""
        names, fit = self._history.names, self._fit
        others = [t for t in fit.trials if not self._prior(t.cause.name).has_first_claim]
        baseline = Baseline(self._history, self._effects, *fit.without(others))
        findings = {
            row: self._weigh(baseline, Candidate(0.0, row, 0.0, LONGEST_RESPONSE, 0.0))
            for row in rows
            if names[row] not in self._trials and self._prior(names[row]).has_first_claim
        }
        row = max(findings, key=findings.__getitem__, default=None)
        if row is None:
            return None
        margin = findings[row].evidence - self._bars(names[row])[0]
        if margin < -MOST_EXTRA_LOG_ODDS / 2:
            return None
        for each in others if margin > 0 else ():  # What the command leaves is searched again.
            self._network.remove_cause(self._effect, each.cause, self._now)
        cause = self._new_cause(row, findings[row])
        self._network.add_cause(self._effect, cause)
        return cause

    def tune(self, name: str) -> None:
        """Fit a cause's delays and chances again, weigh it, and drop it if it adds nothing."""
        trials, fit = self._trials[name], self._fit
        cause, plain = trials.cause, trials.cause.plain
        is_new, prior = not cause.delays.support, self._prior(name)
        admit, establish = self._bars(name)
        if prior is Prior.EXCLUDED:  # It was found before its variables were declared.
            self._network.remove_cause(self._effect, cause, self._now)
            return
        fit.solve(1)
        self._classify(cause)
        if cause.must_last != (must_last := self._must_last(trials)):
            cause.must_last = must_last
            trials = self._trials[name] = self._trials_of(cause)
            fit = self._fit = self._fit_of(self._trials.values())
            fit.solve(1)
        if plain.established and self._is_partial and trials.shares.sum() < ENOUGH_TRIALS:
            return  # Kept as it is, so that it is back at once if the world returns to it.
        for _ in range((4 if self._exposure else 2) if is_new else 1):
            trials.refit_delays(fit.step, fit.rate)
            fit.solve(3)
        plain.evidence = log_odds = self._evidence(trials)
        bar = admit + 2 if plain.established and not self._is_final else establish
        plain.established = log_odds >= bar
        if plain.established and not self._involves_action(cause) and not prior.has_first_claim:
            plain.established = not trials.is_echo(fit.step)
        if not plain.established:
            # A forecast may also count that few occurrences come without the cause.
            brings_most = trials.shares.sum() > ONE_FOR_ONE * len(fit.effects)
            is_partner = brings_most and trials.chances[0] > ONE_FOR_ONE
            log_odds = min(
                self._gain(trials), log_odds + MOST_EXTRA_LOG_ODDS * (3 if is_partner else 1)
            )
            if any(each.established for each in cause.contexts):
                log_odds = max(log_odds, plain.evidence)
        if log_odds < admit - 1:
            self._network.remove_cause(self._effect, cause, self._now)
            return
        cause.inclusion = 1.0 if plain.established else 1 / (1 + math.exp(admit + 1 - log_odds))
        if is_new:
            self._open_running(trials)
        self._adopt(trials)
        self._count_background()

    def _must_last(self, trials: Trials) -> bool:
        """Whether a state works only if it lasts until its effect is due."""
        name, delays = trials.cause.name, trials.delays
        if self._priors.must_last(name, self._effect.name):
            return True
        durations = self._durations(name, trials.times)
        if durations is None or self._is_own_state(name):
            return False
        # Censoring must be blind to the outcome. An action that ends a state in order to avert
        # its effect is not, nor is a distance that opens again: the missing effect is the outcome.
        if self._method.actions or self._method.world.meaning(name).variable.quantity == "distance":
            return False
        whole = self._occurrences(name, self._since - delays.typical, must_last=False)
        baseline = Baseline(self._history, self._effects, *self._fit.without([trials]))
        hits = baseline.hits(whole, delays.earliest, delays.latest)
        is_seen, lasted = whole.seen(delays) + hits > 0.5, durations > delays.typical
        (long_hits, long), (brief_hits, brief) = (
            (hits[group].sum(), group.sum()) for group in (is_seen & lasted, is_seen & ~lasted)
        )
        apart = coin_evidence(long_hits, long) + coin_evidence(brief_hits, brief)
        evidence = apart - coin_evidence(long_hits + brief_hits, long + brief)
        return bool(long_hits * brief > brief_hits * long and evidence > LASTING_EVIDENCE)

    def _screen(self, rows: range, weights: Floats, least: float, recent: bool) -> list[Candidate]:
        effects, since = self._effects, self._since
        if recent and len(effects) > RECENT:
            since, effects, weights = effects[-RECENT - 1], effects[-RECENT:], weights[-RECENT:]
        candidates = screen(self._history, rows, effects, weights, since, least)
        # An effect that follows its own omission was late, and that is for its cause to learn.
        omission = missed(self._effect.name)
        names = self._history.names
        candidates = [
            x
            for x in candidates
            if names[x.row] != omission and self._prior(names[x.row]) is not Prior.EXCLUDED
        ]
        return sorted(
            candidates, key=lambda candidate: (-candidate.score, self._tie_break(candidate.row))
        )

    def _partner(self, rows: range) -> tuple[int | None, Finding]:
        """Among overlapping trials no window stands out, but the two counts still keep in step."""
        for row, delay in partners(self._history, rows, self._effects[-RECENT:]):
            is_possible = self._prior(self._history.names[row]) is not Prior.EXCLUDED
            if is_possible and self._history.names[row] not in (
                self._effect.name,
                missed(self._effect.name),
                *self._trials,
            ):
                return row, Finding(0.0, 0.0, 2 * delay, 1.0)
        return None, NOTHING

    def _weigh(self, baseline: Baseline, candidate: Candidate) -> Finding:
        name = self._history.names[candidate.row]
        must_last = self._priors.must_last(name, self._effect.name)
        occurrences = self._occurrences(name, self._since - candidate.shortest, must_last)
        enough = self._bars(name)[0] - MOST_EXTRA_LOG_ODDS / 2
        return self._test(
            baseline, name, occurrences, candidate.shortest, candidate.longest, enough
        )

    def _test(
        self, baseline: Baseline, name: str, occurrences: Occurrences, *window: float
    ) -> Finding:
        if self._is_own_state(name) and not self._meaning.variable.quantity:
            # That a door can close only once it has opened is part of what its opening tells.
            occurrences = occurrences._replace(exposure=None)
            baseline = baseline.scaled(self._at_risk / self._lived)
        return baseline.weigh(occurrences, *window)

    def _evidence(self, trials: Trials) -> float:
        """The evidence for a cause, over what the others explain."""
        fit, delays = self._fit, trials.delays
        occurrences, penalty = trials.occurrences, 0.0
        active = (trials.chances > trials.chances.max() / 3)[trials.context]
        if 0 < active.sum() < 0.6 * len(active):
            # Trials in a sequence that prevents the effect say nothing against the cause.
            occurrences, penalty = occurrences.only(active), self._sequence_penalty(trials.cause)

        def without(left_out: list[Trials]) -> float:
            baseline = Baseline(self._history, self._effects, *fit.without(left_out))
            return (
                self._test(
                    baseline,
                    trials.cause.name,
                    occurrences,
                    delays.start,
                    delays.end,
                    -MOST_EXTRA_LOG_ODDS,
                ).evidence
                - penalty
            )

        if self._prior(trials.cause.name).has_first_claim:
            lesser = [t for t in fit.trials if not self._prior(t.cause.name).has_first_claim]
            evidence = without([trials, *lesser])
            # A robot that seldom rests gives few trials. That it never starts unasked counts too.
            return evidence if evidence > self._establish else max(evidence, self._gain(trials))
        evidence = without([trials])
        vague = [each for each in fit.vague() if each is not trials]
        if vague and evidence < 3 * self._establish:
            # That test is too strict beside vague causes. Pass them over, and ask for a better fit.
            evidence = max(evidence, min(without([trials, *vague]), self._gain(trials)))
        # That an action changes what follows the cause is evidence for the cause too.
        tested = [c for c in trials.cause.contexts[1:] if c.added_event in self._method.actions]
        if tested and (evidence > self._admit or any(each.established for each in tested)):
            evidence = max(evidence, self._admit) + max(0, *(each.evidence for each in tested))
        return evidence

    def _gain(self, trials: Trials) -> float:
        """How much better the whole fit is with this cause than without it."""
        fit = self._fit
        rest = self._fit_of(copy(each) for each in fit.trials if each is not trials)
        rest.solve(6)
        return fit.likelihood - trials.optimism - rest.likelihood - self._penalty(trials)

    def _penalty(self, trials: Trials) -> float:
        """The penalty, in nats, for having chosen a cause's window, sequences and chance."""
        delays = trials.delays
        penalty = search_penalty(delays.latest - delays.earliest, delays.latest)
        return penalty + self._sequence_penalty(trials.cause) + math.log(len(trials.times) + 1) / 2

    def _sequence_penalty(self, cause: Cause) -> float:
        """The penalty, in nats, for having chosen this cause's sequences among all possible."""
        own = self._method.actions
        return sum(2 if each.added_event in own else self._admit + 3 for each in cause.contexts[1:])

    def _involves_action(self, cause: Cause) -> bool:
        return any(context.added_event in self._method.actions for context in cause.contexts)

    def _new_cause(self, row: int, finding: Finding) -> Cause:
        name, width = self._history.names[row], finding.longest - finding.shortest
        # A state that came before the window has masked it, so nothing in it speaks for earlier.
        start = 0.0 if self._exposure else max(finding.shortest - width, 0)
        around = Delays.uniform(start, finding.longest + width)
        delays = Delays.uniform(finding.shortest, finding.longest).mixed(around, 0.2)
        cause = Cause(
            name, row, delays, [Context(name, fitted=min(max(finding.chance, 0.02), 0.9))]
        )
        self._classify(cause)
        cause.must_last = self._priors.must_last(name, self._effect.name)
        return cause

    def _classify(self, cause: Cause) -> None:
        cause.is_rhythm = self._prior(cause.name) is Prior.RHYTHM
        cause.is_habit = cause.is_rhythm and bool(self._meaning.variable.quantity)

    def _widen(self, trials: Trials, finding: Finding) -> None:
        """Give a known cause a further peak, if that explains more."""
        before, known = self._fit.likelihood, trials.shares.sum() / len(trials.times)
        share = min(max(finding.chance / (finding.chance + known + TINY), 0.05), 0.95)
        peak = Delays.uniform(finding.shortest, finding.longest)
        widened = self._trials_of(trials.cause, trials.delays.mixed(peak, share))
        other = self._fit_with(widened, instead_of=[trials.cause])
        other.solve()
        with_both = other.likelihood
        widened.refit_delays(other.step, other.rate)
        other.solve()
        # A peak that takes the place of the old one is not to blame for losing the old hits.
        after = with_both if widened.has_shifted else other.likelihood
        if after - widened.optimism > before + self._admit:
            self._adopt(widened)

    def _open_running(self, trials: Trials) -> None:
        """Start following the occurrences of a new cause that may still bring the effect."""
        cause, end = trials.cause, trials.delays.end
        began = (each.time for each in self._effect.association.trials if each.cause is cause)
        followed = self._now - min(began, default=math.inf) + ROUNDING
        ages = self._history.now - trials.times
        running = self._history.in_open_episode(trials.times) & (ages <= end)
        running &= trials.occurrences.can_reach(slice(None), ages)
        for index in np.flatnonzero(running & (ages > followed)):
            time = self._history.callers_time(float(trials.times[index]))
            fired = max(float(trials.ratios[index] - 1 + trials.delays.up_to(ages[index])), TINY)
            trial = Trial(cause, cause.plain, time, time + end + ROUNDING, fired)
            self._network.open(self._effect, trial)

    def _count_background(self) -> None:
        fit, effect = self._fit, self._effect
        doubted = sum((1 - each.cause.inclusion) * float(each.shares.sum()) for each in fit.trials)
        unexplained = float(fit.unexplained.sum()) + doubted
        effect.background.recount(len(self._effects), unexplained, self._lived, self._at_risk)
