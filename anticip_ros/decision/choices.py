"""The reasons to act: it pays, it is untried, or it would teach most."""

from collections.abc import Collection, Iterable, Mapping
from typing import NamedTuple

from anticip_ros.decision.assessment import SERIOUS, WORTH_DOING, Assessment
from anticip_ros.decision.drives import information_gain
from anticip_ros.decision.exploration import Explorer
from anticip_ros.decision.planner import Planner
from anticip_ros.decision.reasons import Decision, because_of

NOVELTY = 0.3
"""The worth, in stakes, of bringing about an event after which something is still untried."""
WATCHED_SHARE = 0.9
"""Of the wait for a result. It ends early, so that the result itself can be answered."""


class Choice(NamedTuple):
    decision: Decision
    watch_for: float = 0.0
    """The seconds in which another try could spoil the result, or take the credit for it."""
    threat: str | None = None
    """The event that it is a try against. Until that is over, even a known answer has to wait."""


def exploit(now: Assessment, durations: Mapping[str, float]) -> Choice | None:
    if not now.is_worth_acting:
        return None
    action, (value, rule) = max(now.prospects.items(), key=lambda each: each[1].value)
    is_slight = value < SERIOUS * now.stake and (rule is None or rule.sequence is None)
    if is_slight and not now.has_time_for(durations.get(action, 0), now.settled):
        return None
    if rule is None:
        return Choice(Decision(action, value, f"{action}: opens the way to a reward"))
    wait = now.wait(action, rule)
    reason = because_of(action, rule, wait, now.planner.goal(rule.effect))
    is_telling = abs(rule.chance - rule.otherwise) > 0.5
    return Choice(Decision(action, value, reason), WATCHED_SHARE * wait * is_telling)


def face_threat(
    now: Assessment, explorer: Explorer, durations: Mapping[str, float], facing: set[str]
) -> Choice | None:
    """One try to a threat: with several, it is hard to say which of them helped."""
    trial = explorer.suggest(now.model.now, list(durations), now.settled, facing, now.appetite)
    if trial is None:
        return None
    decision = Decision(trial.action, now.prospects[trial.action].value, trial.reason)
    # An action may only put the punishment off for as long as it lasts.
    return Choice(decision, now.threats[trial.situation] + durations[trial.action], trial.situation)


def answer_late(now: Assessment, explorer: Explorer, actions: Collection[str]) -> Choice | None:
    """A window that was learned too narrow would stay so, if the agent never acted outside it."""
    for window, rule in now.just_missed():
        if window.second in actions and explorer.may_answer_late(window.name):
            action = window.second
            reason = f"{action}: exploring, a little later than it has paid after {window.first}"
            decision = Decision(action, now.prospects[action].value, reason)
            return Choice(decision, WATCHED_SHARE * now.wait(action, rule))
    return None


def explore(now: Assessment, explorer: Explorer, durations: Mapping[str, float]) -> Choice | None:
    if not now.is_worth_acting and (lead := _lead_on(now, explorer, list(durations))):
        return lead
    important = {*now.settled, *now.threats}
    actions = [name for name, seconds in durations.items() if now.has_time_for(seconds, important)]
    trial = explorer.suggest(now.model.now, actions, now.settled, set(), now.appetite)
    if trial is None:
        return None
    decision = Decision(trial.action, now.prospects[trial.action].value, trial.reason)
    return Choice(decision, trial.watch_for)


def inquire(now: Assessment, actions: Iterable[str], weight: float) -> Choice | None:
    """Repeat the action whose link would gain most predictive information from it."""
    best, bar = None, max(now.best_value, WORTH_DOING * now.stake)
    for action in actions:
        for rule in now.planner.tested_by(action, now.model.now):
            value = now.prospects[action].value + weight * information_gain(rule)
            if value > bar:
                reason = f"{action}: curious whether {rule.cause} brings {rule.effect}"
                best = Choice(Decision(action, value, reason), now.wait(action, rule))
                bar = value
    return best


def _lead_on(now: Assessment, explorer: Explorer, actions: list[str]) -> Choice | None:
    """An action that leads to an event after which something is still untried."""
    brought = {rule.effect for rule in now.rules if rule.chance > 0.5}
    novel = {name for name in brought if not now.reward(name) and explorer.is_novel(name, actions)}
    if not novel:
        return None
    bonus = NOVELTY * now.stake

    def reward(event: str) -> float:
        return now.reward(event) + bonus * (event in novel)

    planner = Planner(now.model.method, now.rules, actions, reward)
    prospects = {action: planner.prospect(action, now.model.now) for action in actions}
    action, (value, rule) = max(prospects.items(), key=lambda each: each[1].value)
    real_value = now.prospects[action].value
    does_harm = now.reward(action) - real_value > WORTH_DOING * now.stake
    if rule is None or value < bonus / 3 or does_harm:
        return None
    reason = f"{action}: exploring, on the way to {planner.goal(rule.effect)}"
    return Choice(Decision(action, real_value, reason), WATCHED_SHARE * now.wait(action, rule))
