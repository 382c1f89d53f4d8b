"""How much attention an effect gets: how long the search for its causes may wait."""

from typing import NamedTuple

from anticip_ros.core.information import entropy, self_information
from anticip_ros.core.links.causes import Cause
from anticip_ros.core.links.effects import FIRM, Effect
from anticip_ros.core.links.network import Network
from anticip_ros.core.method import Method

FEW_TYPES = 16
"""Up to so many types, every one of them can be given full attention."""
SLOW_STREAM = 3.0
"""So can any number, if there are this many seconds to an event."""
YOUNG = 24
"""With fewer occurrences than this, each new one can change the fit."""
POOLED_GROWTH = 0.8
"""While recordings are pooled, an effect is refitted when its data has grown by this share."""


class Pace(NamedTuple):
    """A refit is due when the data has grown by this share, bounded in occurrences."""

    growth: float
    fewest: int
    most: int


FULL = Pace(0.12, 1, 64)
TAKING_SHAPE = Pace(0.25, 2, 64)
RARE = Pace(0.6, 2, 64)
SEEKING_SEQUENCE = Pace(0.25, 6, 64)
COMMON_AND_YOUNG = Pace(1.0, 6, 256)
COMMON = Pace(2.5, 6, 256)


def may_hide_sequence(cause: Cause) -> bool:
    """A young link that mostly fails may be one that always works after some other event."""
    is_plain = cause.plain.established and len(cause.contexts) == 1
    return is_plain and cause.plain.fitted < FIRM and cause.delays.support < YOUNG


class Attention:
    def __init__(self, method: Method, network: Network) -> None:
        self._method, self._network = method, network

    def _is_full(self, effect: Effect) -> bool:
        """Whether there is no need to save work on it."""
        history, method = self._network.history, self._method
        return (
            self._network.observed_types <= FEW_TYPES
            or not method.settings.saliency
            or effect.name in method.rewarded
            or history.lived > SLOW_STREAM * sum(history.totals)
        )

    def is_salient(self, effect: Effect) -> bool:
        """The first paper's saliency (equation 12), with a margin. No event is ever dropped."""
        if self._is_full(effect):
            return True
        totals = self._network.history.totals
        # The entropy is at least the commonest type's information, and slow to compute.
        may_be = 4 * totals[effect.row] < max(totals)
        return may_be and self_information(totals[effect.row], sum(totals)) > entropy(totals) + 2

    def is_too_early(self, effect: Effect) -> bool:
        return not effect.salient and self._network.history.totals[effect.row] < COMMON.fewest

    def is_urgent(self, effect: Effect) -> bool:
        is_young = effect.salient and self._network.history.totals[effect.row] < YOUNG
        return is_young or effect.name in self._method.rewarded

    def wait(self, effect: Effect) -> float:
        """The value of `Effect.unfitted` at which its next refit is due."""
        sizes: list[float] = [self._network.history.totals[effect.row]]
        for cause in effect.causes.values():
            if not cause.is_settled(can_wait=False) and (effect.salient or cause.inclusion > 0.9):
                can_wait = not effect.salient and cause.plain.established
                # About two occurrences to a delay, so that the refit has enough new delays.
                sizes.append(cause.delays.support * (2 if can_wait else 1))
                sizes += [c.reliability.trials for c in cause.contexts[1:] if not c.established]
        size = min(sizes)
        if effect.name not in self._method.rewarded:
            size = max(
                size, sizes[0] / 6
            )  # Unproven causes must not force frequent refits for ever.
        pace = self._pace(effect, is_young=min(sizes) < YOUNG)
        wait = min(max(pace.growth * size, pace.fewest), pace.most)
        # Pooled recordings are all fitted at their end, so these fits only serve the calibration.
        return max(wait, POOLED_GROWTH * sizes[0]) if self._network.history.is_pooling else wait

    def _pace(self, effect: Effect, is_young: bool) -> Pace:
        if self._is_full(effect):
            return FULL
        sequences = (each for cause in effect.causes.values() for each in cause.contexts[1:])
        is_in_doubt = not all(each.established for each in sequences)
        if is_young and (is_in_doubt or (effect.salient and effect.causes)):
            return TAKING_SHAPE
        if effect.salient:
            return RARE
        if any(map(may_hide_sequence, effect.causes.values())):
            return SEEKING_SEQUENCE
        return COMMON_AND_YOUNG if is_young else COMMON
