"""A live watchdog does not learn that a fault is normal."""

import random

import pytest

from anticip_ros import Anticipator
from anticip_ros.core.events import Event
from anticip_ros.perception.conventions import conventional_variables
from anticip_ros.runtime.fault_manager import FaultManager
from anticip_ros.runtime.pipeline import Pipeline


class Chamber:
    def __init__(self):
        model = Anticipator()
        model.declare(variables=conventional_variables(["scan/silent"]))
        self.pipeline = Pipeline(model, None, FaultManager(model))
        self._chance, self._now = random.Random(1), 0.0

    def event(self, name):
        self.pipeline.take(Event(name, self._now))

    def trials(self, count, reliability=1.0, delay=2.0):
        for _ in range(count):
            self._now += self._chance.uniform(10, 40)
            self.pipeline.advance(self._now)
            self.pipeline.update_watchdog()
            self.event("light")
            if self._chance.random() < reliability:
                self._now += self._chance.gauss(delay, 0.05)
                self.event("food")

    def link(self):
        return next(link for link in self.pipeline.model.links() if link.effect == "food")


@pytest.mark.parametrize(
    ("reliability", "fault"),
    [(1.0, {"reliability": 0}), (0.9, {"reliability": 0}), (1.0, {"delay": 4.0})],
)
def test_a_lasting_fault_keeps_its_alarm_and_stays_out_of_the_model(reliability, fault):
    chamber = Chamber()
    chamber.trials(200, reliability)
    assert not chamber.pipeline.paused
    assert chamber.link().probability == pytest.approx(reliability, abs=0.08)
    chamber.trials(30, **fault)
    assert chamber.pipeline.paused
    before = chamber.link()
    chamber.trials(200, **fault)
    assert chamber.pipeline.paused and chamber.link() == before
    assert before.delay == pytest.approx(2.0, abs=0.1)
    chamber.trials(10)
    assert not chamber.pipeline.paused


def test_a_silent_sensor_is_a_fault_until_it_is_back_however_often_it_happens():
    chamber = Chamber()
    for _ in range(10):
        chamber.event("scan/silent")
        chamber.trials(3)
        assert chamber.pipeline.paused
        chamber.event("scan/back")
        chamber.trials(3)
        assert not chamber.pipeline.paused
    chamber.event("scan/silent")
    chamber.pipeline.new_episode()
    assert not chamber.pipeline.paused


def test_what_an_armed_robot_averted_is_no_fault_once_it_is_disarmed():
    chamber = Chamber()
    chamber.trials(100)
    chamber.pipeline.learn_faults = True
    chamber.trials(1, reliability=0)
    chamber.pipeline.advance(chamber.pipeline.model.now + 5)
    assert chamber.pipeline.faults.faults and not chamber.pipeline.paused
    chamber.pipeline.learn_faults = False
    chamber.pipeline.advance(chamber.pipeline.model.now + 20)
    assert not chamber.pipeline.faults.faults and not chamber.pipeline.paused
