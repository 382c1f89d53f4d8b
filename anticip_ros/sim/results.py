"""Tells how a run is going and how it went: in words, as JSON and as a picture."""

import json
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path

from anticip_ros.core.anticipator import Anticipator
from anticip_ros.core.events import Event
from anticip_ros.core.results import Rule
from anticip_ros.report.learning_curve import RECENT, draw_learning_curve
from anticip_ros.runtime.reports import Decided
from anticip_ros.sim.referee import Trial
from anticip_ros.sim.run import MODEL_FILE, Run
from anticip_ros.sim.scenarios import SCENARIOS
from anticip_ros.storage.acting_config import ActingConfig
from anticip_ros.storage.config import load_config
from anticip_ros.storage.event_log import Episode, write_event_log

STRONG = 0.4
"""The least change in an effect's chance that is worth telling."""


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
    acting = load_config(folder / "config.yaml").acting
    learned = [] if run.control else lessons(Anticipator.load(folder / MODEL_FILE), acting)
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


def lessons(model: Anticipator, acting: ActingConfig) -> list[str]:
    """In words, the strong rules that end in a reward or a punishment, or on the way to one."""
    rules = [
        rule
        for rule in model.method.rules()
        if abs(rule.chance - rule.otherwise) >= STRONG
        and rule.effect not in acting.actions
        and (rule.sequence is None or rule.sequence.second in acting.actions)
    ]
    outcomes = [rule for rule in rules if rule.effect in acting.rewards]
    cues = {
        rule.sequence.first for rule in outcomes if rule.sequence and rule.chance > rule.otherwise
    }
    steps = [
        rule for rule in rules if rule.effect in cues and rule.sequence and rule not in outcomes
    ]
    return [_sentence(rule) for rule in (*steps, *sorted(outcomes, key=lambda rule: rule.effect))]


def _sentence(rule: Rule) -> str:
    if rule.sequence is None:
        return f"{rule.cause} brings {rule.effect} {rule.delay:.1f} s later ({rule.chance:.0%})"
    first, second = rule.sequence.first, rule.sequence.second
    return (
        f"after {first}, {second} {'brings' if rule.chance > rule.otherwise else 'averts'}"
        f" {rule.effect} ({rule.chance:.0%} with it, {rule.otherwise:.0%} without)"
    )


def _summary(title: str, trials: Sequence[Trial], learned: Sequence[str], folder: Path) -> str:
    count = min(RECENT, len(trials))
    first, last = (sum(each.success for each in part) for part in (trials[:count], trials[-count:]))
    return "\n".join(
        [
            f"{title}: succeeded in {first} of the first {count} trials and {last} of the last.",
            "The robot learned that"
            if learned
            else "The robot has learned nothing about its rewards.",
            *(f"  {sentence}" for sentence in learned),
            f"The learning curve and the other results are in {folder}",
        ]
    )
