"""How often causes worked, against the chance that they were given beforehand."""

from anticip_ros.codec import stored
from anticip_ros.core.results import CalibrationBin

BINS = 10


@stored("calibration table", "_bins")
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
