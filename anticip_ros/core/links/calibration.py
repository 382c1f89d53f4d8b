"""How often causes worked, against the chance that they were given beforehand."""

from typing import Any

from anticip_ros.core.results import CalibrationBin

BINS = 10


class CalibrationTable:
    def __init__(self) -> None:
        self._bins = [[0.0, 0.0, 0.0] for _ in range(BINS)]

    def record(self, predicted: float, observed: float) -> None:
        sums = self._bins[min(int(predicted * BINS), BINS - 1)]
        sums[0] += predicted
        sums[1] += observed
        sums[2] += 1

    def bins(self) -> list[CalibrationBin]:
        return [CalibrationBin(p / n, seen / n, int(n)) for p, seen, n in self._bins if n]

    def state(self) -> list[Any]:
        return [list(sums) for sums in self._bins]

    def restore(self, state: list[Any]) -> None:
        self._bins = state
