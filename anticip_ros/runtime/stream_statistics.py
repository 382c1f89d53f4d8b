"""Notes in a live model which sensors publish steadily, as `anticip learn` does for a bag."""

from collections.abc import Collection
from dataclasses import replace

from anticip_ros.core.anticipator import Anticipator
from anticip_ros.runtime.reports import Sensors
from anticip_ros.storage.checkpoint import perception_of


class StreamStatistics:
    def __init__(self, model: Anticipator) -> None:
        self._model = model
        # A sensor that merely starts late today is no less steady than it was.
        self._learns_steady = not perception_of(model).steady

    def hear(self, report: Sensors) -> None:
        """Each report sums up the run so far, so it replaces the one before."""
        if self._learns_steady:
            self._set_steady({**perception_of(self._model).steady, **report.steady})

    def accept(self, alarms: Collection[str]) -> None:
        """The sensors whose silence is among these alarms are no longer waited for."""
        variables = (self._model.world.meaning(event).variable for event in alarms)
        silent = {each.topic for each in variables if each.role == "liveness"}
        steady = perception_of(self._model).steady.items()
        self._set_steady({topic: gap for topic, gap in steady if topic not in silent})

    def _set_steady(self, steady: dict[str, float]) -> None:
        settings = replace(perception_of(self._model), steady=steady)
        self._model.setup.perception = settings.to_json()
