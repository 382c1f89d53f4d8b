"""The step that fits what is left of an effect once its causes have had their share."""

from anticip_ros.core.default.history import DEPTH
from anticip_ros.core.default.modulation import find_modulator
from anticip_ros.core.default.review import ENOUGH_TRIALS, Review


class BackgroundReview(Review):
    span = DEPTH // 2

    def fit(self, rows: range) -> None:
        """Look for busy spells, and for an event that sets the pace."""
        background, fit = self._effect.background, self._fit
        fit.solve(3)
        if fit.unexplained.sum() < ENOUGH_TRIALS:
            background.modulator = None
            return
        steady = background.fit_spells(self._effects, fit.unexplained, self._lived)
        known = background.modulator
        if known and self._network.effects[known.name].row not in rows:
            return
        row = self._effect.row
        found = find_modulator(self._history, rows, row, self._effects, steady, self._since)
        if found is None or found.gain < self._admit + 2:
            background.modulator = None
            return
        is_listed = known is not None and known.name == found.name and known.quiet_for > 0
        if found.quiet_evidence < (self._admit if is_listed else self._establish):
            found = found._replace(quiet_for=0.0)
        background.modulator = found
