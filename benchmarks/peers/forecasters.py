"""Each takes a stream and settings, and gives [question, target] chances from the past alone."""

import lightgbm
import numpy as np
from river import linear_model, optim
from scipy.sparse import csr_matrix
from sklearn.linear_model import LogisticRegression
from tick.hawkes import HawkesEM, HawkesExpKern, HawkesSumGaussians

from anticip_ros import Anticipator
from benchmarks.peers.stream import Stream

FEWEST_EXAMPLES = 2
"""With fewer of a target, a batch peer answers with its base rate."""
EVENTS_PER_REALIZATION = 1000
"""HawkesSumGaussians takes time with the square of a realization's length."""


def anticipator(stream: Stream, **settings) -> np.ndarray:
    model, forecast = Anticipator(**settings), stream.base_rate()
    events = list(zip(stream.kinds.tolist(), stream.times.tolist(), strict=True))[::-1]
    starts = list(stream.episode_starts[::-1])
    for question, now in enumerate(stream.asked.tolist()):
        while events and events[-1][1] <= now:
            kind, time = events.pop()
            if starts and starts[-1] <= time:
                starts.pop()
                model.new_episode()
            model.observe(stream.names[kind], time)
        model.advance(now)
        if question >= stream.refits[0]:
            forecast[question] = [model.probability(name, stream.step) for name in stream.targets]
    return forecast


def published(stream: Stream, steps: float, **settings) -> np.ndarray:
    """`steps` is the length of the method's own step, in the stream's."""
    quiet = {"saliency": False, "omissions": False}
    return anticipator(stream, method="paper", step=steps * stream.step, **quiet, **settings)


def _refitted(stream: Stream, features, fit) -> np.ndarray:
    """`fit(features, labels)` gives a function from features to chances."""
    forecast, happened = stream.base_rate(), stream.happened()
    for stretch in stream.stretches():
        for target, labels in enumerate(happened[: stretch.start].T):
            if FEWEST_EXAMPLES <= labels.sum() < len(labels):
                predict = fit(features[: stretch.start], labels)
                forecast[stretch, target] = predict(features[stretch])
    return forecast


def _logistic(features, labels, **settings):
    model = LogisticRegression(random_state=0, **settings).fit(features, labels)
    return lambda unseen: model.predict_proba(unseen)[:, 1]


def sparse_logistic(stream: Stream, width: int, c: float, history: bool = False) -> np.ndarray:
    # liblinear penalises the intercept too, unless it is scaled up.
    settings = {"C": c, "l1_ratio": 1, "solver": "liblinear", "intercept_scaling": 10, "tol": 1e-3}
    features = csr_matrix(stream.lag_features(width, overlap=3, history=history), dtype=float)
    return _refitted(stream, features, lambda past, labels: _logistic(past, labels, **settings))


def boosted_trees(stream: Stream, width: int, rounds: int, **settings) -> np.ndarray:
    """On the ages of the last events and, unless `width` is 0, on counts in lag windows."""
    features = stream.ages(last=2)
    if width:
        features = np.hstack([features, stream.lag_features(width, overlap=3)])
    fixed = {"objective": "binary", "num_threads": 1, "verbose": -1, "force_col_wise": True}

    def fit(past, labels):
        return lightgbm.train(fixed | settings, lightgbm.Dataset(past, labels), rounds).predict

    return _refitted(stream, features, fit)


def online_logistic(stream: Stream, width: int, rate: float, history: bool = False) -> np.ndarray:
    models = [
        linear_model.LogisticRegression(optim.SGD(rate), intercept_init=-4, intercept_lr=rate)
        for _ in stream.targets
    ]
    forecast = stream.base_rate()
    rows = zip(stream.lag_features(width, history=history), stream.happened().tolist(), strict=True)
    for question, (row, labels) in enumerate(rows):
        active = np.flatnonzero(row)
        features = dict(zip(active.tolist(), row[active].tolist(), strict=True))
        for target, (model, label) in enumerate(zip(models, labels, strict=True)):
            if question >= stream.refits[0]:
                forecast[question, target] = model.predict_proba_one(features)[True]
            model.learn_one(features, label)
    return forecast


def hawkes_em(stream: Stream, width: float, iterations: int, calibrate: bool = False) -> np.ndarray:
    # Edges fall between the lags of a sampling grid, never on them.
    inner = np.arange(
        stream.resolution / 2, stream.horizon + width * stream.step, width * stream.step
    )
    edges = np.concatenate([[0], inner])
    return _hawkes(
        stream, lambda: HawkesEM(kernel_discretization=edges, max_iter=iterations), calibrate
    )


def hawkes_gaussians(stream: Stream, width: float, c: float, calibrate: bool = False) -> np.ndarray:
    count = max(2, round(stream.horizon / (width * stream.step)))
    return _hawkes(
        stream,
        lambda: HawkesSumGaussians(stream.horizon, count, C=c, max_iter=3),
        calibrate,
        EVENTS_PER_REALIZATION,
    )


def hawkes_exponential(
    stream: Stream, life: float, c: float, calibrate: bool = False
) -> np.ndarray:
    """`life` is the kernel's time constant, as a share of the horizon."""
    decay = 1 / (life * stream.horizon)
    return _hawkes(stream, lambda: HawkesExpKern(decay, penalty="l1", C=c), calibrate)


def _hawkes(stream: Stream, new_learner, calibrate: bool, longest: int = 10**9) -> np.ndarray:
    """tick has no forecast of its own: this is the fitted intensity, summed over the next step."""
    np.random.seed(0)  # tick starts its kernels from numpy's global generator.
    ages = np.arange(0, stream.horizon, stream.resolution)
    past = stream.counts(ages, ages + stream.resolution).reshape(len(stream.asked), -1)
    forecast, happened = stream.base_rate(), stream.happened()
    for stretch in stream.stretches():
        learner = new_learner()
        learner.fit(_realizations(stream, stream.asked[stretch.start], longest))
        for target, name in enumerate(stream.targets):
            labels = happened[: stretch.start, target]
            if labels.sum() < FEWEST_EXAMPLES:
                continue
            excited = past[: stretch.stop] @ _step_weights(stream, learner, name, ages)
            # What tick puts down to events of the same step cannot be foreseen, so it is baseline.
            baseline = max(labels.mean() - excited[: stretch.start].mean(), labels.mean() / 100)
            expected = (excited + baseline)[:, None]
            if calibrate:
                predict = _logistic(np.log(expected[: stretch.start]), labels)
                forecast[stretch, target] = predict(np.log(expected[stretch]))
            else:
                forecast[stretch, target] = np.minimum(expected[stretch, 0], 0.95)
    return forecast


def _realizations(stream: Stream, until: float, longest: int) -> list[list[np.ndarray]]:
    known = stream.times.searchsorted(until, "right")
    cuts = {*stream.times.searchsorted(stream.episode_starts).tolist(), *range(0, known, longest)}
    cuts = sorted(cut for cut in cuts if cut < known)
    pieces = []
    for start, stop in zip(cuts, [*cuts[1:], known], strict=True):
        times, kinds = stream.times[start:stop], stream.kinds[start:stop]
        times = times - times[0] + stream.step
        pieces.append([times[kinds == kind] for kind in range(len(stream.names))])
    return pieces


def _step_weights(stream: Stream, learner, target: str, ages: np.ndarray) -> np.ndarray:
    """What one event of each name and age adds to the target's expected count in the next step."""
    samples = 8
    within_step = (np.arange(samples) + 0.5) / samples * stream.step
    lags = (ages[:, None] + stream.resolution / 2 + within_step).ravel()
    effect = stream.names.index(target)
    kernels = [learner.get_kernel_values(effect, cause, lags) for cause in range(len(stream.names))]
    weights = np.reshape(kernels, (-1, samples)).mean(axis=1) * stream.step
    return np.nan_to_num(weights).clip(0).astype(np.float32)
