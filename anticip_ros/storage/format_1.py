"""Reads the models of format 1, which version 0.1.0 wrote."""

from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np

from anticip_ros.codec import encode
from anticip_ros.core.anticipator import Anticipator
from anticip_ros.core.links.association import Shared, Trial
from anticip_ros.core.links.background import Background, HawkesKernel
from anticip_ros.core.links.causes import Cause, Context
from anticip_ros.core.links.delays import Delays
from anticip_ros.core.links.effects import Effect
from anticip_ros.core.links.method import DefaultMethod
from anticip_ros.core.links.mixture import Mixture
from anticip_ros.core.links.modulation import Modulator
from anticip_ros.core.links.priors import Priors
from anticip_ros.core.links.reliability import Reliability
from anticip_ros.core.links.time_grid import TimeGrid
from anticip_ros.core.memory import Trace
from anticip_ros.core.paper.histogram import DelayHistogram, Histogram
from anticip_ros.core.paper.method import PaperMethod
from anticip_ros.core.sequences import Sequence
from anticip_ros.core.setup import Setup, Tries
from anticip_ros.core.watchdog import note_resolutions
from anticip_ros.episodes.calibration import ErrorCalibration
from anticip_ros.episodes.densities import Mixtures
from anticip_ros.episodes.hyperedges import Hyperedges
from anticip_ros.episodes.learner import Learner
from anticip_ros.episodes.linear import LinearModel, Moments
from anticip_ros.episodes.model import KIND, EpisodeModel
from anticip_ros.episodes.order import OrderTrials
from anticip_ros.episodes.repertoire import Motion, Repertoire
from anticip_ros.errors import InputError
from anticip_ros.perception.config import PerceptionConfig
from anticip_ros.perception.conventions import conventional_variables
from anticip_ros.perception.watch import Watch

DATING_ERROR = 0.25
"""Its perception dated an event when it was sure of it, which took a few samples."""

Saved = dict[str, Any]


def migrated(kind: str, old: Saved) -> Any:
    """The same model, as `encode` gives it today."""
    return encode(_episode_model(old) if kind == KIND else _anticipator(old))


def _fill(target: object, attributes: str, values: Any) -> None:
    for name, value in zip(attributes.split(), values, strict=False):
        setattr(target, name, value)


def _anticipator(old: Saved) -> Anticipator:
    model, notes = Anticipator(old["method"], **old["settings"]), old["metadata"]
    method = model.method
    perception = notes.pop("perception", {})
    kept = {key: value for key, value in perception.items() if key not in ("states", "silences")}
    model.setup = Setup(kept, notes.pop("taught", {}), notes.pop("has_seen_bags", False))
    model.setup.dating_error = DATING_ERROR
    model.tries = Tries(notes.pop("tries", {}), notes.pop("restarts", {}))
    resolutions, accepted = notes.pop("resolutions", {}), notes.pop("changed_at", {})
    _fill(
        model, "metadata _now _counts learning", [notes, old["now"], old["counts"], old["learning"]]
    )
    method.actions, method.rewarded = set(old["actions"]), set(old["rewarded"])
    traces = {name: Trace(*each) for name, each in old["memory"]["traces"].items()}
    _fill(method.memory, "traces _stored", [traces, old["memory"]["stored"]])
    for fields in old["sequences"]:
        method.sequences.add(Sequence(*fields))
    for event, deadlines in old["omissions"].items():
        for deadline in deadlines:
            method.omissions.expect(event, deadline)
    _declare_variables(model)
    note_resolutions(model, resolutions)
    if isinstance(method, DefaultMethod):
        _default_method(method, old["learned"])
        for effect, place in accepted.items():
            _accept_change(method, effect, place, old["journal"])
    elif isinstance(method, PaperMethod):
        _paper_method(method, old["learned"])
    return model


def _declare_variables(model: Anticipator) -> None:
    """Format 1 knew states only by the config's entries, and by the names of events."""
    model.declare(variables=conventional_variables([*model.counts, *model.setup.taught]))
    with suppress(InputError):  # Its own detector may not be installed where it is only shown.
        for rule in PerceptionConfig.from_json(model.setup.perception).rules:
            model.declare(variables=Watch(rule).variables(0.0))
    for event, _ in sorted(model.method.memory.traces.items(), key=lambda each: each[1].order):
        variable, value = model.world.meaning(event)
        if value and all(variable.events):
            model.world.set(variable.name, value)


def _default_method(method: DefaultMethod, old: Saved) -> None:
    network, past = method.network, old["network"]["history"]
    history = network.history
    _fill(method, "_now", [old["now"]])
    _fill(
        history,
        "names totals _lengths _ends",
        map(past.get, ("names", "totals", "lengths", "ends")),
    )
    _fill(history, "now _latest _origin", past["clock"])
    _fill(history, "_start _oldest_start _lived_before", past["episode"])
    _fill(history, "kept_times grid", [past["times"], TimeGrid(**past["lattice"])])
    _fill(network.calibration, "_bins", [old["network"]["calibration"]])
    for variable in method.world.variables.values():
        if variable.kind == "state":
            history.states[variable.name] = history.inferred_log(variable)
    priors = Priors(method.world, history.names)
    for row, name in enumerate(history.names):
        effect = network.add_effect(name, row)
        _effect(effect, old["network"]["effects"][row], method)
        for cause in effect.causes.values():
            cause.is_rhythm, cause.must_last = (
                cause.name == name,
                priors.must_last(cause.name, name),
            )


def _effect(effect: Effect, old: Saved, method: DefaultMethod) -> None:
    for name, row, (edges, cumulative, support), contexts, inclusion, _, skew in old["causes"]:
        delays = Delays(np.array(edges), np.array(cumulative), support)
        effect.causes[name] = Cause(
            name, row, delays, [*map(_context, contexts)], inclusion, skew=skew
        )
    trials, shared = old["pending"]
    for name, context, *rest in trials:
        cause = effect.causes[name]
        effect.association.trials.append(Trial(cause, cause.context(context) or cause.plain, *rest))
    opened = effect.association.trials
    claims = [Shared(rate, {opened[i]: claim for i, claim in each}) for rate, each in shared]
    _fill(effect.association, "_shared", [claims])
    _background(effect.background, old["background"])
    if old.get("loose"):
        background, replaces, belief = old["loose"]
        effect.mixture = Mixture(method.network.history, method.memory)
        effect.mixture.replaces, effect.mixture.belief = replaces, _reliability(belief)
        _background(effect.mixture.background, background)
    effect.changed_at = old.get("changed_at", 0.0)
    effect.unfitted, _, effect.refits, _ = old["reviews"]


def _context(old: Saved) -> Context:
    sequence = old["sequence"] and Sequence(*old["sequence"])
    return replace(Context(**old), sequence=sequence, reliability=_reliability(old["reliability"]))


def _reliability(old: list[Any]) -> Reliability:
    return Reliability(np.array(old[0]), old[1])


def _background(background: Background, old: list[Any]) -> None:
    rates, kernels, excited_at, *modulators = old
    _fill(background, "count unexplained _counted_since _steady_share _modulated_rate", rates)
    _fill(
        background, "_kernels _excited_at", [[HawkesKernel(*each) for each in kernels], excited_at]
    )
    background.modulators = [Modulator(*each) for each in modulators if each]


def _accept_change(method: DefaultMethod, name: str, place: int, journal: Saved) -> None:
    """The watchdog was told at this place in the journal that the effect now comes otherwise."""
    if (effect := method.network.effects.get(name)) and name in journal["names"]:
        later = journal["events"][max(place - journal["dropped"], 0) :]
        count = np.count_nonzero(later == journal["names"].index(name))
        earlier = method.network.history.occurrences(effect.row)[::-1][count:]
        effect.changed_at = max(effect.changed_at, *np.nextafter(earlier[:1], np.inf).tolist(), 0.0)


def _paper_method(method: PaperMethod, old: Saved) -> None:
    version, internal = old["random"]
    method.random.setstate((version, tuple(internal), None))
    for saved in old["relationships"]:
        record = method.relationships.records[saved["event"]] = method.relationships.new_record()
        record.occurrences = saved["occurrences"]
        _histogram(record.future, *saved["future"])
        _histogram(record.past, *saved["past"])
        for effect, followed, delays in saved["delays"]:
            record.followed[effect], record.delays[effect] = (
                followed,
                DelayHistogram(method.settings),
            )
            _histogram(record.delays[effect], *delays)
    _fill(method.generator, "_born _deadlines", map(old["generator"].get, ("born", "deadlines")))
    method.perceptions.update(old["perceptions"])
    _fill(method, "_age _now _last_perception", old["clock"])


def _histogram(histogram: Histogram[Any], filled: list[Any], counts: list[int]) -> None:
    for outcome in histogram.filled:
        histogram.counts[outcome] = 0
    for outcome, count in zip(filled, counts, strict=True):
        histogram.counts[outcome] = count
    histogram.filled, histogram.total = filled, sum(counts)


def _episode_model(old: Saved) -> EpisodeModel:
    model = EpisodeModel(old["history"], old["capacity"])
    motions = [Motion(**each) for each in old["repertoire"]["motions"]]
    _fill(model, "episodes metadata _origin", map(old.get, ("episodes", "metadata", "origin")))
    _fill(model, "_repertoire", [Repertoire(motions, old["repertoire"]["named"])])
    if state := old["learner"]:
        parts: dict[str, Any] = {
            "edges": Hyperedges,
            "moments": Moments,
            "linear": LinearModel,
            "calibration": ErrorCalibration,
            "mixtures": Mixtures,
            "trials": OrderTrials,
        }
        built = {name: part(**state[name]) for name, part in parts.items() if state[name]}
        state["refit_due"] = state.pop("review_due")
        _fill(model, "_learner", [Learner(**state | built)])
    return model
