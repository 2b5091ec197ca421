"""Fits the perceptrons to recorded samples, by weighted cross-entropy and Adam."""

import itertools
import math
from collections.abc import Mapping, Sequence

import numpy as np

from streamseg.foreground.evidence import probability
from streamseg.foreground.perceptron import Model, Perceptron

from .recording import Samples

_HIDDEN = {"motion": (24, 10), "context": (20, 8), "pixel": (14, 6), "object": (12,), "confidence": (12,)}
_STEPS = {"motion": 5000, "context": 3000, "pixel": 3000, "object": 2000, "confidence": 2000}
_BATCH, _RATE = 768, 0.01
_DECAY = {"motion": 0.15, "context": 0.6, "pixel": 0.6, "object": 0.8, "confidence": 0.8}
"""Weight decay. It spares the plain sum, so it draws a perceptron towards logistic regression."""
_NOISE = {"motion": 0.42, "context": 0.42, "pixel": 0.22, "object": 0.6, "confidence": 0.5}
"""Standard deviations of the cues by which they are jittered, so that no clip can be told by its values."""
_ROBUSTNESS = {"motion": 0.25, "context": 0.3, "pixel": 0.0, "object": 0.2, "confidence": 0.0}
"""A sample with the error e counts (1 - |e|) to this power, as in Zhang and Sabuncu's generalised
cross-entropy (2018). So what no cue can show, or what the labels leave out, does not bend the fit."""
_TAUGHT = 0.3
_KINDS = {
    "motion": "superpixel",
    "context": "superpixel",
    "pixel": "pixel",
    "object": "object",
    "confidence": "object",
}
"""The samples that each perceptron is fitted to."""
_EAGERNESS, _EMPTY = 1.1, 0.8
_LEAST_RECALL, _MOST_RECALL = (0.3, 0.6), 0.78
"""See `_costs`. At rest, where a false region can shield itself from the background model, the second."""
_DRIVING = 0.6
"""While driving, a missed superpixel costs this share more than it does in a video."""
_MISSED_OBJECT = 0.85, 1.3
"""The cost of rejecting a true region over that of accepting a false one: moving, and at rest."""
_AGAIN = (
    *("relative_speed", "motion_barrier", "motion_barrier_now", "gate", "own_gate", "border"),
    *("colour_barrier", "rest", "driving", "ground", "interval", "change", "hue_change", "shade"),
    *("pattern", "difference", "strong", "known", "restless"),
)
"""The first perceptron's cues that the second reads too."""


def seed_model() -> Model:
    """Where every fit starts: plain sums that find enough for a first recording."""
    sums = (
        ({"motion_barrier": 1.0, "gate": 3.0, "relative_speed": 2.0, "change": 8.0}, -7.5),
        ({"motion": 0.6, "close": 0.7, "smooth_colour": 0.5}, 0.7),
        ({"near_context": 1 / 16, "near_change": 0.03}, -10.5),
        ({"odds": 1.0}, 0.0),
        ({"odds": 1.0}, 0.0),
    )
    return Model(
        *(Perceptron(tuple(each), (), np.array([[*each.values(), bias]], np.float32)) for each, bias in sums)
    )


def fit_model(takes: Sequence[Mapping[str, Samples]], teachers: int = 1) -> Model:
    """A model from the takes' samples.

    With several `teachers`, each perceptron learns the mean verdict of that many others, which depends less
    on chance than one does (Hinton et al. 2015).
    """
    stages = []
    for stage in Model._fields:
        parts = [reweighed(take, stage) for take in takes if _KINDS[stage] in take]
        if not any(part.weights.any() for part in parts):  # A few short takes may have no region.
            stages.append(getattr(seed_model(), stage))
            continue
        samples = Samples.join(parts)
        inputs, steps = inputs_of(stage, samples.names), _STEPS[stage]
        fitted = [fit(samples, inputs, stage, steps, seed) for seed in range(teachers)]
        if teachers > 1:
            cues = dict(zip(samples.names, samples.cues.T.astype(np.float32, order="C"), strict=True))
            verdicts = probability(sum(teacher(cues) for teacher in fitted) / teachers)
            fitted = [fit(samples._replace(truth=verdicts), inputs, stage, steps, taught=True)]
        stages += fitted
    return Model(*stages)


def reweighed(take: Mapping[str, Samples], stage: str) -> Samples:
    """A take's samples with the truth and the weights that this perceptron is fitted by."""
    samples = take[_KINDS[stage]]
    if stage == "confidence":  # Each reported object counts alike, whatever its size.
        weights = (samples.cue("object") > -1) / np.float32(len(samples.truth) + 30)
        return samples._replace(truth=(samples.truth > 0.8).astype(np.float32), weights=weights)
    if stage == "object":
        miss, alarm = np.interp(samples.cue("rest"), (0, 1), _MISSED_OBJECT), 1.0
    else:
        miss, alarm = _costs(take.get("superpixel"))
        miss *= 1 + _DRIVING * samples.cue("driving") if stage == "context" else 1
    costs = (alarm + (miss - alarm) * samples.truth).astype(np.float32)
    truth = (miss * samples.truth / costs).astype(np.float32)
    return samples._replace(truth=truth, weights=samples.weights * costs)


def _costs(superpixels: Samples | None) -> tuple[float, float]:
    """Those of a missed and of a false pixel: 2 - R and R, for the take's recall R, within limits.

    The gradient of the F measure has this form, with F for R. So a take in which little is found asks for
    more. With F itself, so would a take that is flooded by false pixels. A miss counts _EAGERNESS times
    more, as real footage has fewer nuisances than the takes. Where nothing moves, a false pixel costs _EMPTY.
    """
    if superpixels is None or not (true := superpixels.weights * superpixels.truth).any():
        return 1.0, _EMPTY
    least = np.interp(superpixels.cue("rest").mean(), (0, 1), _LEAST_RECALL)
    recall = float(np.clip(true @ (superpixels.cue("context") > 0) / true.sum(), least, _MOST_RECALL))
    return _EAGERNESS * (2 - recall), recall


def inputs_of(stage: str, names: Sequence[str]) -> Sequence[str]:
    """The cues that a perceptron reads, of those recorded. A superpixel's are in the order of measurement."""
    if stage == "motion":
        # Only a whole region shows whether its foot slips, without which `nearer` would hide traffic.
        return [name for name in names[: names.index("motion")] if name != "nearer"]
    if stage == "context":
        return (*_AGAIN, *names[names.index("motion") : names.index("context")])
    return [name for name in names if name != stage]


def fit(
    samples: Samples, inputs: Sequence[str], stage: str, steps: int, seed: int = 0, *, taught: bool = False
) -> Perceptron:
    """One perceptron. The same samples and seed give the same weights.

    Truth that other perceptrons have `taught` is smooth already, and needs little regularisation.
    """
    doubt = _TAUGHT if taught else 1
    rng = np.random.default_rng(seed)
    cues = samples.cues[:, [samples.names.index(name) for name in inputs]].astype(np.float32, order="C")
    mean, spread = cues[::7].mean(axis=0), cues[::7].std(axis=0) + np.float32(1e-2)
    cues = (cues - mean) / spread
    # Half of a weight decides how often its sample is drawn, and half how much it then counts.
    roots = np.sqrt(samples.weights.astype(np.float64))
    drawn = rng.permutation(
        roots.cumsum().searchsorted((np.arange(steps * _BATCH) + 0.5) * (roots.sum() / steps / _BATCH))
    )
    factors = (roots / roots[drawn].mean() / _BATCH).astype(np.float32)
    noise = rng.standard_normal((8 * _BATCH, len(inputs)), np.float32) * np.float32(_NOISE[stage] * doubt)

    sizes = (len(inputs), *_HIDDEN[stage], 1)
    shapes = [(a + 1, b) for a, b in itertools.pairwise(sizes)] + [(len(inputs) + 1, 1)]
    values, gradient, momentum, variance = np.zeros((4, sum(map(math.prod, shapes))), np.float32)
    layers, slopes = (_views(flat, shapes) for flat in (values, gradient))
    decay = np.zeros_like(values)
    for layer, rates in zip(layers[:-1], _views(decay, shapes), strict=False):
        layer[:-1], rates[:-1] = rng.normal(0, len(layer) ** -0.5, layer[:-1].shape), _DECAY[stage] * doubt
    for step, rows in enumerate(drawn.reshape(steps, _BATCH)):
        start = rng.integers(7 * _BATCH)
        _backpropagate(
            layers,
            slopes,
            cues.take(rows, axis=0) + noise[start : start + _BATCH],
            samples.truth[rows],
            factors[rows],
            _ROBUSTNESS[stage] * (not taught),
        )
        momentum += 0.1 * (gradient - momentum)
        variance += max(0.01, 1 / (step + 1)) * (gradient**2 - variance)
        rate = _RATE * (1 + math.cos(math.pi * step / steps)) / 2
        values -= rate * (momentum / (np.sqrt(variance) + 1e-7) + decay * values)
    for first in (layers[0], layers[-1]):
        first[:-1] /= spread[:, None]
        first[-1] -= mean @ first[:-1]
    *hidden, direct = (np.round(layer.T, 6).copy() for layer in layers)
    return Perceptron(tuple(inputs), tuple(hidden), direct)


def _views(flat: np.ndarray, shapes: list[tuple[int, int]]) -> list[np.ndarray]:
    parts = np.split(flat, np.cumsum([math.prod(shape) for shape in shapes[:-1]]))
    return [part.reshape(shape) for part, shape in zip(parts, shapes, strict=True)]


def _backpropagate(
    layers: list, slopes: list, cues: np.ndarray, truth: np.ndarray, weights: np.ndarray, robustness: float
) -> None:
    """Fill `slopes` with the gradient. A layer is (inputs + 1, outputs), with the bias in its last row."""
    *layers, direct = layers
    inputs = [cues]
    for layer in layers[:-1]:
        inputs.append(np.maximum(inputs[-1] @ layer[:-1] + layer[-1], 0))
    odds = inputs[-1] @ layers[-1][:-1] + layers[-1][-1] + cues @ direct[:-1]
    error = probability(odds[:, 0]) - truth
    error = (error * (1.001 - np.abs(error)) ** np.float32(robustness) * weights)[:, None]
    slopes[-1][:-1] = cues.T @ error
    for layer, slope, values in zip(layers[::-1], slopes[-2::-1], inputs[::-1], strict=True):
        slope[:-1], slope[-1] = values.T @ error, np.ones(len(error), np.float32) @ error
        if values is not cues:
            error = error @ layer[:-1].T * (values > 0)
