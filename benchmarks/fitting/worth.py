"""What each group of cues is worth: the held-out loss of its perceptron, fitted again without it."""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from streamseg.foreground.perceptron import Perceptron

from .recording import Samples
from .training import fit, inputs_of, reweighed

_GROUPS = {
    "motion": {
        "speed": ("speed", "drift", "straightness", "jerk", "followed"),
        "motion barrier": ("barrier", "barrier_now"),
        "photometric gain": ("gate", "flow_gain", "inconstancy", "disturbance"),
        "colour barrier": ("colour_barrier",),
        "change": ("change", "novelty", "shade", "contrast", "edge_gain", "strong"),
        "light": ("hue_change", "texture_change", "pattern"),
        "restless": ("restless", "difference", "standing", "known"),
        "rigidity": ("across", "behind", "floating", "surrounded", "sunken", "ground", "height"),
    },
    "context": {
        "prominence": ("prominence", "base", "top"),
        "place": ("close", "around", "peak", "relative_seed"),
        "colour histogram": ("colour",),
    },
}
"""The endings of the cues' names."""
_STEPS, _SEEDS = 1500, 2


def worth(takes: Sequence[tuple[int, Mapping[str, Samples]]]) -> Iterator[tuple[str, ...]]:
    """The stage, the group, and the rise in loss for moving and fixed cameras. A take comes with its fold."""
    parts = [(fold, reweighed(take, "motion")) for fold, take in takes if "superpixel" in take]
    splits = [
        [Samples.join([part for fold, part in parts if (fold == held) == test]) for test in (False, True)]
        for held in sorted({fold for fold, _ in parts})
    ]
    for stage, groups in _GROUPS.items():
        names = inputs_of(stage, parts[0][1].names)
        losses = {}
        for group, endings in {"": (), **groups}.items():
            spared = () if group == "colour barrier" else ("colour_barrier",)
            kept = [name for name in names if name in spared or not name.endswith(endings)]
            losses[group] = sum(
                _loss(fit(train, kept, stage, _STEPS, seed), test)
                for train, test in splits
                for seed in range(_SEEDS)
            )
            if group:
                yield stage, group, *(f"{rise:+.1%}" for rise in losses[group] / losses[""] - 1)


def _loss(perceptron: Perceptron, samples: Samples) -> np.ndarray:
    odds = perceptron(dict(zip(samples.names, samples.cues.T.astype(np.float32, order="C"), strict=True)))
    losses = samples.weights * (np.logaddexp(0, odds) - samples.truth * odds)
    return np.bincount(samples.cue("rest") > 0.5, losses, 2) + 1e-9
