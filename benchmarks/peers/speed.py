"""Events per CPU second among 50 types, learning online."""

from collections.abc import Callable
from time import process_time

from river.tree import HoeffdingTreeClassifier

from anticip_ros import Anticipator
from benchmarks.learner.worlds import planted
from benchmarks.peers.forecasting import OURS, PUBLISHED
from benchmarks.peers.links import PUBLISHED_SETTINGS

EVENTS_FOR_PUBLISHED = 2000
"""It is too slow for all of them."""

Step = Callable[[str, float], None]


def speeds(seed: int) -> dict[str, list[float]]:
    """By learner: learning alone, then learning and predicting after each event."""
    events = planted(seed).events
    learners = {
        "river Hoeffding tree": (_tree, events),
        PUBLISHED: (lambda asks: _ours(asks, **PUBLISHED_SETTINGS), events[:EVENTS_FOR_PUBLISHED]),
        OURS: (_ours, events),
    }
    return {
        name: [_rate(learner(asks), stream) for asks in (False, True)]
        for name, (learner, stream) in learners.items()
    }


def _rate(step: Step, events) -> float:
    began = process_time()
    for event in events:
        step(*event)
    return len(events) / (process_time() - began)


def _ours(asks: bool, **settings) -> Step:
    model = Anticipator(**settings)

    def step(name: str, time: float) -> None:
        model.observe(name, time)
        if asks:
            model.expectations()

    return step


def _tree(asks: bool) -> Step:
    """One tree, the least that river needs: which event is next, from the age of every type."""
    tree = HoeffdingTreeClassifier(leaf_prediction="mc")
    last_seen: dict[str, float] = {}

    def step(name: str, time: float) -> None:
        ages = {each: time - then for each, then in last_seen.items()}
        if asks:
            tree.predict_proba_one(ages)
        tree.learn_one(ages, name)
        last_seen[name] = time

    return step
