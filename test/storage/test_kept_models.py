"""Models that released versions wrote open whole, and go on working."""

import json
from pathlib import Path

import numpy as np
import pytest

from anticip_ros import Agent, Anticipator, EpisodeModel
from anticip_ros.experiments.runs import find_link
from anticip_ros.runtime.recorded import Checker, learn
from anticip_ros.storage.checkpoint import perception_of
from benchmarks.generated_robots import Robot
from benchmarks.watchdog import perceived

KEPT = Path(__file__).parent / "models"
RELEASED = [1]
every_version = pytest.mark.parametrize("version", RELEASED)


@every_version
def test_every_link_is_as_that_version_listed_it_and_stays_so_when_saved_again(version, tmp_path):
    for name, listed in json.loads((KEPT / f"links-{version}.json").read_text()).items():
        Anticipator.load(KEPT / name).save(tmp_path / name)
        links = Anticipator.load(tmp_path / name).links()
        assert [[x.cause, x.effect, x.delay, x.probability, x.trials] for x in links] == [
            pytest.approx(each, abs=1e-6) for each in listed
        ]


@every_version
def test_a_robots_model_keeps_its_set_up_and_goes_on_checking_and_learning(version):
    """It has learned from 400 s of this robot, with `cmd_vel/backward` teaching an action."""
    model, robot = Anticipator.load(KEPT / f"robot-{version}.model"), Robot.draw(5)
    config = perception_of(model)
    assert (config.ignore, sorted(config.steady)) == (("debug/*",), ["odom", "scan"])
    assert (model.method.settings.change_rate, model.metadata) == (0.001, {"owner": "lab"})
    assert model.setup.taught == {"cmd_vel/backward": "reverse"}
    checker = Checker(model)
    healthy = perceived(config, robot, 1, 100)
    assert checker.alarms_in(healthy) == []
    for fault, kind in (("stalled_wheels", "missing"), ("dead_scan", "silent")):
        alarms = checker.alarms_in(perceived(config, robot, 1, 40, fault, 10))
        assert alarms[0].kind == kind and alarms[0].time > 10
    model = Anticipator.load(KEPT / f"robot-{version}.model")
    before = find_link(model, "cmd_vel/left", "odom/left").trials
    learn(model, [healthy])
    link = find_link(model, "cmd_vel/left", "odom/left")
    assert link.probability > 0.9 and link.evidence > 50 and link.trials != before


@every_version
@pytest.mark.parametrize("method", ["default", "paper"])
def test_a_model_learned_from_a_bag(version, method, tmp_path):
    """A button lights a lamp. It was saved with one press still pending."""
    model = Anticipator.load(KEPT / f"{method}-{version}.model")
    link = find_link(model, "button/true", "lamp/true")
    assert link.delay == pytest.approx(0.5, abs=0.15)
    assert "lamp/true" in [each.event for each in model.expectations()]
    assert perception_of(model).automatic

    for _ in range(10):
        model.observe("lamp/true", model.now + link.delay)
        model.observe("button/true", model.now + 20)
    model.save(tmp_path / "again.model")
    assert find_link(Anticipator.load(tmp_path / "again.model"), link.cause, link.effect)


@every_version
def test_the_model_of_an_agent(version):
    """It learned in a chamber that one action after the cue averts a shock."""
    model = Anticipator.load(KEPT / f"agent-{version}.model")
    agent = Agent(["press", "pull", "push", "poke"], {"shock": -1}, model=model)
    agent.new_episode()
    agent.observe("cue", 0.0)
    assert "shock expected" in agent.decide(0.1).reason


@every_version
def test_a_model_of_motion(version):
    """Two joints that go round a circle."""
    angles = np.arange(60) * 0.2
    circle = np.column_stack([np.sin(angles), np.cos(angles)])
    model = EpisodeModel.load(KEPT / f"motion-{version}.model")
    assert model.predict(circle[:20], steps=5) == pytest.approx(circle[20:25], abs=0.05)
    model.learn(circle)


@every_version
def test_a_model_of_bursts(version):
    """Four events in five have another within a second. It was saved just after one."""
    model = Anticipator.load(KEPT / f"bursts-{version}.model")
    assert model.probability("e0", within=1) == pytest.approx(0.77, abs=0.1)
    model.advance(model.now + 30)
    assert model.probability("e0", within=1) < 0.1
