"""Turns the network into what users and planners read: links, rules and expectations."""

import math
from collections.abc import Collection, Iterator

import numpy as np

from anticip_ros.core.events import missed, missed_event
from anticip_ros.core.links.causes import Cause, Context
from anticip_ros.core.links.confidence import Confidences
from anticip_ros.core.links.effects import Effect
from anticip_ros.core.links.network import Network
from anticip_ros.core.results import DelayDistribution, Expectation, Link, Relation, Rule
from anticip_ros.core.world import World

FAINTEST_EXPECTATION = 0.01
BITS = 1 / math.log(2)


def links(network: Network) -> Iterator[Link]:
    confidences, on_grid = Confidences(network.history), network.history.grid.ceil
    for effect in network.effects.values():
        for cause, context, name, chance in _listed(effect):
            delays = cause.delays
            relation = confidences.relation(cause.row, effect.row, delays)
            yield Link(
                cause=context.name,
                effect=name,
                delay=round(on_grid(delays.typical) - context.lead, 6),
                probability=float(chance),
                earliest=round(max(on_grid(delays.earliest) - context.longest_lead, 0), 6),
                latest=round(on_grid(delays.latest), 6),
                tau=relation.tau,
                kappa=relation.kappa,
                evidence=float(context.evidence) * BITS,
                trials=context.reliability.trials,
            )
        for held in effect.background.inhibitors():
            relation = confidences.relation(network.effects[held.name].row, effect.row, None)
            yield Link(
                cause=held.name,
                effect=missed(effect.name),
                delay=held.quiet_for / 2,
                probability=1 - held.area(held.quiet_for) / held.quiet_for,
                earliest=0.0,
                latest=held.quiet_for,
                tau=relation.tau,
                kappa=relation.kappa,
                evidence=held.quiet_evidence * BITS,
                trials=held.trials,
            )


def rules(network: Network) -> Iterator[Rule]:
    for effect in network.effects.values():
        for cause in effect.causes.values():
            for context in () if cause.is_rhythm else cause.contexts:
                parent = cause.context(context.parent)
                yield Rule(
                    context.name,
                    effect.name,
                    chance=cause.inclusion * context.reliability.chance,
                    otherwise=cause.inclusion * parent.reliability.chance if parent else 0.0,
                    anchor=cause.name,
                    delay=cause.delays.typical,
                    latest=cause.delays.latest,
                    trials=context.reliability.trials,
                    sequence=context.sequence,
                )
        for held in effect.background.inhibitors():
            rate, span = effect.background.usual_rate(), held.quiet_for
            chances = -math.expm1(-rate * held.area(span)), -math.expm1(-rate * held.beyond * span)
            yield Rule(
                held.name, effect.name, *chances, held.name, span / 2, span, held.trials, None
            )


def expectations(
    network: Network, world: World, now: float, actions: Collection[str]
) -> Iterator[Expectation]:
    on_grid = network.history.grid.ceil
    for effect in network.awaited.values():
        if effect.name in world.meanings and world.holds(effect.name):
            continue
        for trial, elapsed, factor in effect.association.outlook(now):
            cause, context, delays = trial.cause, trial.context, trial.cause.delays
            if elapsed >= delays.latest or not effect.is_announced_by(cause, context):
                continue
            left = delays.beyond(elapsed)
            chance = factor * left
            if len(cause.contexts) > 1:
                undecided = _undecided(cause, context, elapsed, actions)
                chance *= cause.blended_chance(context, undecided) / context.reliability.chance
            if chance < FAINTEST_EXPECTATION:
                continue
            latest = on_grid(delays.latest)
            earliest = max(on_grid(delays.earliest), now - trial.time)
            due = min(max(on_grid(delays.quantile(1 - left / 2)), earliest), latest)
            # The effect may also come into the window for no reason.
            quiet = math.exp(-effect.background.usual_rate() * (latest - earliest))
            chance = 1 - (1 - min(chance, 1)) * quiet
            name = context.name if context.established else cause.name
            window = trial.time + earliest, trial.time + due, trial.time + latest
            yield Expectation(effect.name, name, chance, *window, trial.time)


def relation(network: Network, cause: str, effect: str) -> Relation:
    confidences, effects = Confidences(network.history), network.effects
    if found := _find(network, cause, effect):
        return confidences.relation(found[1].row, found[0].row, found[1].delays)
    if cause in effects and effect in effects:
        return confidences.relation(effects[cause].row, effects[effect].row, None)
    return Relation(0.0, 0.0)


def delay_distribution(network: Network, cause: str, effect: str) -> DelayDistribution | None:
    if found := _find(network, cause, effect):
        _, anchor, context = found
        edges = np.maximum(anchor.delays.edges - context.lead, 0)
        masses = np.diff(anchor.delays.cumulative)
        return DelayDistribution(tuple(edges.tolist()), tuple(masses.tolist()))
    absent = network.effects.get(missed_event(effect) or "")
    for held in absent.background.inhibitors() if absent else ():
        if held.name == cause:
            return DelayDistribution((0.0, held.quiet_for), (1.0,))
    return None


def _listed(effect: Effect) -> Iterator[tuple[Cause, Context, str, float]]:
    """Each link to the effect or its omission. An event's own rhythm is no link."""
    for cause in effect.causes.values():
        for context, chance, prevents in () if cause.is_rhythm else cause.listed():
            yield cause, context, missed(effect.name) if prevents else effect.name, chance


def _find(network: Network, cause: str, effect: str) -> tuple[Effect, Cause, Context] | None:
    if target := network.effects.get(missed_event(effect) or effect):
        for anchor, context, name, _ in _listed(target):
            if (context.name, name) == (cause, effect):
                return target, anchor, context
    return None


def _undecided(
    cause: Cause, context: Context, elapsed: float, actions: Collection[str]
) -> list[tuple[Context, float]]:
    """The sequences that a trial may yet join, with their chances. Our actions are not assumed."""
    undecided = []
    for child in cause.contexts:
        window = child.sequence
        if window and child.parent == context.name and child.comes_after:
            span = max(window.latest - window.earliest, 1e-9)
            left = min(max((window.latest - elapsed) / span, 0), 1) * (window.second not in actions)
            undecided.append((child, child.share * left / (1 - child.share * (1 - left) + 1e-9)))
    return undecided
