"""The steps that fit what is left of an effect once its causes have had their share."""

import math

from anticip_ros.core.links.background import Background
from anticip_ros.core.links.history import DEPTH
from anticip_ros.core.links.mixture import Mixture
from anticip_ros.core.links.modulation import Modulator, promising_rows
from anticip_ros.core.links.numerics import Floats
from anticip_ros.core.links.priors import Prior
from anticip_ros.core.links.quadrature import Quadrature
from anticip_ros.core.links.refit import ENOUGH_TRIALS, Refit
from anticip_ros.core.links.shaping import Shape

MOST_MODULATORS = 3
CANDIDATES = 2
ENOUGH_FOR_MIXTURE = 30


class BackgroundRefit(Refit):
    span = DEPTH // 2

    def fit(self, rows: range) -> None:
        self._fit.solve(3)
        self._shape(self._effect.background, self._fit.unexplained, rows)

    def fit_mixture(self, rows: range) -> None:
        """Fit the mixture's second component to what vague causes and own bursts explain."""
        effect, fit = self._effect, self._fit
        fit.solve(1)
        vague = fit.vague()
        replaced = [
            each
            for each in fit.trials
            if (each in vague or each.cause.name == effect.name) and not each.delays.is_sharp
        ]
        weights = fit.without(replaced)[0]
        if not replaced or weights.sum() < ENOUGH_FOR_MIXTURE:
            effect.mixture = None
            return
        mixture = effect.mixture = effect.mixture or Mixture(self._history, self._method.memory)
        mixture.replaces = [each.cause.name for each in replaced]
        self._shape(mixture.background, weights, rows)
        mixture.background.recount(len(weights), float(weights.sum()), self._lived, self._at_risk)

    def _shape(self, background: Background, weights: Floats, rows: range) -> None:
        """Fit the Hawkes kernels and each modulator in turn, and look for one more modulator."""
        if weights.sum() < ENOUGH_TRIALS:
            background.reshape(1.0, [], -math.inf, [], 0.0)
            return
        own, least = self._effect.row, self._admit + 2
        known = {self._network.effects[each.name].row: each for each in background.modulators}
        quadrature = Quadrature(self._history, self._effects, self._since, known.keys() - {own})
        shape = Shape(quadrature, weights, known, self._exposure)
        if own in known and background is not self._effect.background:
            # The time since the last occurrence is the simpler model of bursts, so it goes first.
            shape.fit_best_of([own], least)
        shape.fit_kernels()
        for row in known:
            shape.fit_best_of([row], least)
        if len(shape.modulators) < MOST_MODULATORS:
            # The gaps within bursts often have a shape that is too fine for the screening.
            candidates = [own] if shape.has_kernels else []
            scores = promising_rows(quadrature, shape.profile(), weights, rows)
            candidates += sorted(scores, key=lambda row: (-scores[row], self._tie_break(row)))
            new = [row for row in dict.fromkeys(candidates) if row not in shape.modulators]
            shape.fit_best_of(new[:CANDIDATES], least)

        history, last = self._history, float(self._effects[-1])
        excited_at = history.callers_time(last) if history.in_open_episode(last) else -math.inf
        listed = [self._as_listed(new, known.get(row)) for row, new in shape.modulators.items()]
        background.reshape(*shape.scaled(), excited_at, listed, len(weights) / quadrature.lived)

    def _as_listed(self, found: Modulator, old: Modulator | None) -> Modulator:
        """It is a link that prevents only on evidence, and only if it holds back another event."""
        bar = self._admit if old and old.quiet_for and not self._is_final else self._establish
        is_link = found.quiet_evidence >= bar and self._prior(found.name) is Prior.OPEN
        is_link = is_link and not self._is_own_state(found.name)
        return found if is_link else found._replace(quiet_for=0.0)
