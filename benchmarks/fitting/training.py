"""Fits the perceptrons to recorded samples, by weighted cross-entropy and Adam."""

import itertools
import math
from collections.abc import Mapping, Sequence

import numpy as np

from streamseg.foreground.evidence import probability
from streamseg.foreground.perceptron import Model, Perceptron

from .recording import Samples

_HIDDEN = {"motion": (24, 10), "context": (16, 8), "pixel": (12, 6), "object": (12,)}
_STEPS = {"motion": 5000, "context": 3000, "pixel": 3000, "object": 2000}
_BATCH, _RATE = 768, 0.01
_DECAY = {"motion": 0.15, "context": 0.6, "pixel": 0.3, "object": 0.8}
"""Weight decay. It spares the plain sum, so it draws a perceptron towards logistic regression."""
_NOISE = {"motion": 0.3, "context": 0.3, "pixel": 0.15, "object": 0.3}
"""Standard deviations of the cues by which they are jittered, so that no clip can be told by its values."""
_RECALL = {"motion": (1.35, 1.7), "context": (1.35, 1.6), "pixel": (1.35, 1.5), "object": (1.35, 2.5)}
"""What moves counts this much more, under a moving camera and at rest. J and F are best at a threshold below
a half, and real footage has fewer of the nuisances than the takes of fixed cameras do."""
_AGAIN = (
    *(
        "relative_speed",
        "motion_barrier",
        "motion_barrier_now",
        "gate",
        "own_gate",
        "border",
        "colour_barrier",
    ),
    *(
        "rest",
        "driving",
        "ground",
        "interval",
        "change",
        "hue_change",
        "darker",
        "difference",
        "known",
        "restless",
    ),
)
"""The first perceptron's cues that the second reads too."""


def seed_model() -> Model:
    """Where every fit starts: plain sums that find enough for a first recording."""
    sums = (
        ({"motion_barrier": 1.0, "gate": 3.0, "relative_speed": 2.0, "change": 8.0}, -7.5),
        ({"motion": 0.6, "close": 0.7, "smooth_colour": 0.5}, 0.7),
        ({"near_context": 1 / 16, "near_change": 0.03}, -10.5),
        ({"odds": 1.0}, 0.0),
    )
    return Model(
        *(Perceptron(tuple(each), (), np.array([[*each.values(), bias]], np.float32)) for each, bias in sums)
    )


def fit_model(takes: Sequence[Mapping[str, Samples]]) -> Model:
    """A model from the takes' samples."""
    stages = []
    for stage in Model._fields:
        kind = stage if stage in ("pixel", "object") else "superpixel"
        samples = Samples.join([take[kind] for take in takes if kind in take])
        stages.append(fit(samples, inputs_of(stage, samples.names), stage, _STEPS[stage]))
    return Model(*stages)


def inputs_of(stage: str, names: Sequence[str]) -> Sequence[str]:
    """The cues that a perceptron reads, of those recorded. A superpixel's are in the order of measurement."""
    if stage == "motion":
        return names[: names.index("motion")]
    if stage == "context":
        return (*_AGAIN, *names[names.index("motion") : names.index("context")])
    return names


def fit(samples: Samples, inputs: Sequence[str], stage: str, steps: int) -> Perceptron:
    """One perceptron. The same samples give the same weights."""
    rng = np.random.default_rng(0)
    cues = samples.cues[:, [samples.names.index(name) for name in inputs]].astype(np.float32, order="C")
    mean, spread = cues[::7].mean(axis=0), cues[::7].std(axis=0) + np.float32(1e-2)
    cues = (cues - mean) / spread
    rest = samples.cues[:, samples.names.index("rest")].astype(np.float32)
    recall = np.interp(rest, (0, rest.max() + 1e-6), _RECALL[stage])
    weights = samples.weights * (1 + (recall - 1) * samples.truth)
    # Half of a weight decides how often its sample is drawn, and half how much it then counts.
    roots = np.sqrt(weights.astype(np.float64))
    drawn = rng.permutation(
        roots.cumsum().searchsorted((np.arange(steps * _BATCH) + 0.5) * (roots.sum() / steps / _BATCH))
    )
    factors = (roots / roots[drawn].mean() / _BATCH).astype(np.float32)
    noise = rng.standard_normal((8 * _BATCH, len(inputs)), np.float32) * np.float32(_NOISE[stage])

    sizes = (len(inputs), *_HIDDEN[stage], 1)
    shapes = [(a + 1, b) for a, b in itertools.pairwise(sizes)] + [(len(inputs) + 1, 1)]
    values, gradient, momentum, variance = np.zeros((4, sum(map(math.prod, shapes))), np.float32)
    layers, slopes = (_views(flat, shapes) for flat in (values, gradient))
    decay = np.zeros_like(values)
    for layer, rates in zip(layers[:-1], _views(decay, shapes), strict=False):
        layer[:-1], rates[:-1] = rng.normal(0, len(layer) ** -0.5, layer[:-1].shape), _DECAY[stage]
    for step, rows in enumerate(drawn.reshape(steps, _BATCH)):
        start = rng.integers(7 * _BATCH)
        _backpropagate(
            layers,
            slopes,
            cues.take(rows, axis=0) + noise[start : start + _BATCH],
            samples.truth[rows],
            factors[rows],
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
    layers: list, slopes: list, cues: np.ndarray, truth: np.ndarray, weights: np.ndarray
) -> None:
    """Fill `slopes` with the gradient. A layer is (inputs + 1, outputs), with the bias in its last row."""
    *layers, direct = layers
    inputs = [cues]
    for layer in layers[:-1]:
        inputs.append(np.maximum(inputs[-1] @ layer[:-1] + layer[-1], 0))
    odds = inputs[-1] @ layers[-1][:-1] + layers[-1][-1] + cues @ direct[:-1]
    error = ((probability(odds[:, 0]) - truth) * weights)[:, None]
    slopes[-1][:-1] = cues.T @ error
    for layer, slope, values in zip(layers[::-1], slopes[-2::-1], inputs[::-1], strict=True):
        slope[:-1], slope[-1] = values.T @ error, np.ones(len(error), np.float32) @ error
        if values is not cues:
            error = error @ layer[:-1].T * (values > 0)
