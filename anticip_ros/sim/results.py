"""Tells how a run is going and how it went: in words, as JSON and as a picture."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import asdict
from pathlib import Path

from anticip_ros.core.anticipator import Anticipator
from anticip_ros.core.events import Event, missed_event
from anticip_ros.core.results import Link
from anticip_ros.nodes.reports import Decided
from anticip_ros.report.learning_curve import RECENT, draw_learning_curve
from anticip_ros.sim.referee import Trial
from anticip_ros.sim.run import MODEL_FILE, Run
from anticip_ros.sim.scenarios import SCENARIOS
from anticip_ros.storage.config import load_config
from anticip_ros.storage.event_log import Episode, write_event_log

MOST_LINKS_TOLD = 8


def progress_line(trials: Sequence[Trial], wanted: int, decisions: Sequence[Decided]) -> str:
    """The latest trial, the recent ones as marks, and the reason for the robot's best decision."""
    marks = "".join("+" if trial.success else "-" for trial in trials[-RECENT:])
    best = max(decisions, key=lambda decision: decision.value, default=None)
    line = f"trial {len(trials):3}/{wanted} [{marks:{RECENT}}] {trials[-1].outcome}"
    return f"{line}; {best.reason}" if best else line


def publish_results(
    run: Run, trials: Sequence[Trial], events: Sequence[Event], folder: Path
) -> None:
    world = SCENARIOS[run.scenario].world
    rewards = load_config(folder / "config.yaml").acting.rewards
    learned = [] if run.control else lessons(Anticipator.load(folder / MODEL_FILE).links(), rewards)
    title = f"{run.scenario}{' control' if run.control else ''}, seed {run.seed}"
    result = {
        "scenario": run.scenario,
        "seed": run.seed,
        "control": run.control,
        "trials": [{k: v for k, v in asdict(trial).items() if k != "path"} for trial in trials],
        "learned": learned,
        "folder": str(folder),
    }
    text = json.dumps(result, indent=1)
    (folder / "result.json").write_text(text)
    with (folder / "events.csv").open("w") as log:
        in_order = sorted(events, key=lambda event: event.time)
        write_event_log([Episode(title, in_order, trials[-1].end)], log)
    draw_learning_curve(
        folder / "learning_curve.png",
        title,
        successes=[trial.success for trial in trials],
        paths=[trial.path for trial in trials],
        outline=world.arena.corners,
        places=world.places,
    )
    print(text if run.json else _summary(title, trials, learned, folder))


def lessons(links: Sequence[Link], rewards: Mapping[str, float]) -> list[str]:
    """The best-founded links in words, those that end in a reward or a punishment first."""

    def rank(link: Link) -> tuple[bool, float]:
        return (missed_event(link.effect) or link.effect) not in rewards, -link.evidence

    return [_sentence(link) for link in sorted(links, key=rank)[:MOST_LINKS_TOLD]]


def _sentence(link: Link) -> str:
    cause = link.cause.replace("seq(", "").replace(",", " then ")
    cause = cause.replace(")", "") if link.cause.startswith("seq(") else cause
    if averted := missed_event(link.effect):
        return f"{cause} averts {averted} ({link.probability:.0%})"
    return f"{cause} brings {link.effect} after {link.delay:.1f} s ({link.probability:.0%})"


def _summary(title: str, trials: Sequence[Trial], learned: Sequence[str], folder: Path) -> str:
    count = min(RECENT, len(trials))
    first, last = (sum(each.success for each in part) for part in (trials[:count], trials[-count:]))
    return "\n".join(
        [
            f"{title}: {first} successes in the first {count} trials, {last} in the last {count}.",
            "The robot learned that" if learned else "The robot learned nothing.",
            *(f"  {sentence}" for sentence in learned),
            f"The learning curve and the other results are in {folder}",
        ]
    )
