"""Models that released versions wrote open whole, and go on working."""

from pathlib import Path

import numpy as np
import pytest

from anticip_ros import Agent, Anticipator, EpisodeModel
from anticip_ros.experiments.runs import find_link
from anticip_ros.storage.checkpoint import perception_of
from anticip_ros.storage.model_file import FORMAT_VERSION

KEPT = Path(__file__).parent / "models"
every_version = pytest.mark.parametrize("version", range(1, FORMAT_VERSION + 1))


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
    assert len(list(model.journal.entries())) == model.counts["e0"]
    model.advance(model.now + 30)
    assert model.probability("e0", within=1) < 0.1
