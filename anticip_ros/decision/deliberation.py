"""One decision: act on what is known, try something, or do nothing."""

from collections.abc import Callable, Mapping
from typing import NamedTuple

from anticip_ros.core.anticipator import Anticipator
from anticip_ros.core.results import Rule
from anticip_ros.decision.drives import information_gain
from anticip_ros.decision.exploration import Appetite, Explorer
from anticip_ros.decision.planner import Planner, Prospect
from anticip_ros.decision.reasons import Decision, because_of

# These are shares of the stake, which is the largest reward or punishment.
WORTH_DOING = 0.02
NOVELTY = 0.3
"""The worth of bringing about an event after which something is still untried."""
GOOD_ENOUGH = 0.7
"""With an answer worth this much, a situation is no longer explored."""
FAIR = 0.45
HARMFUL = 0.3
PUZZLING = 12
"""Occurrences of a punishment for which its cue is awaited, before anything else is tried."""
DISTRACTION = 0.15
"""The largest chance of being busy with a try when an event that matters comes."""


class Choice(NamedTuple):
    decision: Decision
    watch_for: float = 0.0
    """The seconds in which another try could spoil the result, or take the credit for it."""
    threat: str | None = None
    """The event that it is a try against. Until that is over, even a known answer has to wait."""


class Deliberation:
    def __init__(
        self,
        model: Anticipator,
        rules: list[Rule],
        actions: list[str],
        reward: Callable[[str], float],
        stake: float,
    ) -> None:
        self._model, self._rules, self._reward, self._stake = model, rules, reward, stake
        self._planner = Planner(model.method, rules, actions, reward)
        self._prospects = {action: self._planner.prospect(action, model.now) for action in actions}
        self.best_value = max((each.value for each in self._prospects.values()), default=0.0)

    def exploit(self, durations: Mapping[str, float]) -> Choice | None:
        if self.best_value <= WORTH_DOING * self._stake:
            return None
        action, (value, rule) = max(self._prospects.items(), key=lambda each: each[1].value)
        is_slight = value < HARMFUL * self._stake and (rule is None or rule.sequence is None)
        if is_slight and not self._has_time_for(durations.get(action, 0), self._settled()):
            return None
        if rule is None:
            return Choice(Decision(action, value, f"{action}: opens the way to a reward"))
        wait = self._wait(action, rule)
        reason = because_of(action, rule, wait, self._planner.goal(rule.effect))
        is_telling = abs(rule.chance - rule.otherwise) > 0.5
        return Choice(Decision(action, value, reason), 0.9 * wait if is_telling else 0.0)

    def explore(
        self, explorer: Explorer, durations: Mapping[str, float], ambitious: bool, watching: bool
    ) -> Choice | None:
        """Try one of the actions in `durations`, unless something good is known here.

        A robot that is not `ambitious` has nothing to win, so once it knows what threatens it,
        it looks for answers to that alone, for as long as that seems hopeful.
        """
        actions = [action for action in durations if self._is_harmless(action)]
        is_good = any(each.rule and self._is_good(each.rule) for each in self._prospects.values())
        if not actions or (is_good and self.best_value > 0):
            return None
        settled = self._settled()
        threats = self._threats()
        facing = {name: wait for name, wait in threats.items() if wait > 0 and name not in settled}
        if watching:
            # Only a threat that has had no answer is worth spoiling what is being watched for.
            facing = {name: wait for name, wait in facing.items() if self._is_unanswered(name)}
            if not facing:
                return None
        if not facing:
            baffled = any(explorer.has_given_up(name) for name in threats if name not in settled)
            if not ambitious and (not baffled if threats else self._is_puzzled()):
                return None
            if self.best_value <= WORTH_DOING * self._stake and (
                lead := self._lead(explorer, actions)
            ):
                return lead
            actions = [a for a in actions if self._has_time_for(durations[a], {*settled, *threats})]
        trial = explorer.suggest(
            self._model.now, actions, settled, set(facing), self._appetite(settled)
        )
        if trial is None:
            return None
        when = f" after {trial.situation}" if trial.situation else ""
        reason = f"{trial.action}: exploring, try {trial.number}{when}"
        # One try to a threat: with several, it is hard to say which of them helped.
        decision = Decision(trial.action, self._prospects[trial.action].value, reason)
        if trial.situation not in facing:
            return Choice(decision)
        # An action may only put the punishment off for as long as it lasts.
        return Choice(decision, facing[trial.situation] + durations[trial.action], trial.situation)

    def inquire(self, actions: Mapping[str, float], weight: float) -> Choice | None:
        """Repeat the action whose link would gain most predictive information from it."""
        best, bar = None, WORTH_DOING * self._stake
        for action in filter(self._is_harmless, actions):
            for rule in self._planner.tested_by(action, self._model.now):
                value = self._prospects[action].value + weight * information_gain(rule)
                if value > bar:
                    reason = f"{action}: curious whether {rule.cause} brings {rule.effect}"
                    best, bar = (
                        Choice(Decision(action, value, reason), self._wait(action, rule)),
                        value,
                    )
        return best

    def _lead(self, explorer: Explorer, actions: list[str]) -> Choice | None:
        """An action that leads to an event after which something is still untried."""
        brought = {rule.effect for rule in self._rules if rule.chance > 0.5}
        novel = {e for e in brought if not self._reward(e) and explorer.is_novel(e, actions)}
        if not novel:
            return None
        bonus = NOVELTY * self._stake
        planner = Planner(
            self._model.method,
            self._rules,
            actions,
            lambda e: self._reward(e) + bonus * (e in novel),
        )
        prospects: dict[str, Prospect] = {a: planner.prospect(a, self._model.now) for a in actions}
        action, (value, rule) = max(prospects.items(), key=lambda each: each[1].value)
        harm = self._reward(action) - self._prospects[action].value
        if rule is None or value < bonus / 3 or harm > WORTH_DOING * self._stake:
            return None
        reason = f"{action}: exploring, on the way to {planner.goal(rule.effect)}"
        decision = Decision(action, self._prospects[action].value, reason)
        return Choice(decision, 0.9 * self._wait(action, rule))

    def _is_good(self, rule: Rule) -> bool:
        # No answer can avert more than was coming.
        at_issue = max(rule.otherwise, 0.6) if rule.chance < rule.otherwise else 1
        return self._planner.gain(rule) >= GOOD_ENOUGH * self._stake * at_issue

    def _settled(self) -> set[str]:
        """The situations that have a good answer."""
        answers = ((rule.sequence, rule) for rule in self._rules if rule.sequence)
        return {
            window.first
            for window, rule in answers
            if window.second in self._prospects and self._is_good(rule)
        }

    def _appetite(self, settled: set[str]) -> Appetite:
        if self.best_value > FAIR * self._stake:
            return Appetite.SATED
        understood = {rule.effect for rule in self._rules if rule.chance > 0.5}
        rewards = [
            e for e in self._model.method.rewarded if self._reward(e) > HARMFUL * self._stake
        ]
        wanted = [name for name in rewards if name not in understood]
        if any(name in self._model.counts for name in wanted):
            return Appetite.HUNGRY
        return Appetite.HOPEFUL if wanted and not settled else Appetite.USUAL

    def _threats(self) -> dict[str, float]:
        """The events that announce a punishment, each with the seconds until that is over."""
        threats: dict[str, float] = {}
        for rule in self._rules:
            name, loss = rule.cause, -rule.chance * self._reward(rule.effect)
            if loss > HARMFUL * self._stake and name == rule.anchor and name not in self._prospects:
                threats[name] = max(threats.get(name, 0.0), self._left(name, rule.latest))
        return threats

    def _is_puzzled(self) -> bool:
        """Whether a new punishment has come. Keeping still shows soonest what announces it."""
        counts = self._model.counts
        return any(
            self._reward(name) < -HARMFUL * self._stake and 0 < counts.get(name, 0) <= PUZZLING
            for name in self._model.method.rewarded - self._model.method.actions
        )

    def _is_unanswered(self, threat: str) -> bool:
        memory = self._model.method.memory
        return all(memory.is_first_since(action, threat) for action in self._prospects)

    def _has_time_for(self, duration: float, important: set[str]) -> bool:
        return not duration or all(
            self._model.probability(name, within=duration) < DISTRACTION for name in important
        )

    def _is_harmless(self, action: str) -> bool:
        cost = min(self._reward(action), 0)
        side_effects = self._prospects[action].value - cost
        return cost > -self._stake and side_effects > -HARMFUL * self._stake

    def _wait(self, action: str, rule: Rule) -> float:
        """The seconds from now to the rule's effect, if the action is done now."""
        if rule.anchor in (action, rule.cause) or (rule.sequence and rule.sequence.first == action):
            return rule.delay
        return self._left(rule.anchor, rule.delay)

    def _left(self, event: str, seconds: float) -> float:
        trace = self._model.method.memory.traces.get(event)
        return max(trace.time + seconds - self._model.now, 0.0) if trace else 0.0
