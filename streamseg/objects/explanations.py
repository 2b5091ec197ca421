"""Three ways in which a region can be on the mask although nothing moves there.

Labelled footage has too few examples for the fit to learn them, so each is a rule on a track's mean cues.
"""

import numpy as np

from ..foreground.perceptron import Cues

_DEPTH, _LIGHT, _NOISE = 8.0, 2.5, 2.5
"""The most log-odds that each takes away."""


def explained_away(cues: Cues) -> np.ndarray:
    """Log-odds against each track."""
    return _DEPTH * _depth(cues) + _LIGHT * _light(cues) + _NOISE * _noise(cues)


def _depth(cues: Cues) -> np.ndarray:
    """A near, still thing slides as depth would have it. A track's `nearer` is 0 if its foot slips."""
    return _above(cues["nearer"], 0.2, 0.6)


def _light(cues: Cues) -> np.ndarray:
    """At rest, light leaves the scene's pattern as it was, and the flow finds nothing to follow."""
    return cues["rest"] * _above(cues["pattern"], 0.6, 0.75) * _below(cues["flow_gain"], 0.04, 0.12)


def _noise(cues: Cues) -> np.ndarray:
    """Under a camera that sways, the flow's errors are little above its usual ones, and keep no direction.

    They come in scraps and explain little. A large, solid region that follows its flow is someone fidgeting.
    """
    solid = _above(np.exp(cues["size"]), 0.04, 0.08) * _above(cues["compactness"], 0.35, 0.5)
    solid *= _above(cues["flow_gain"], 0.08, 0.14)
    sways = (1 - cues["rest"]) * (1 - cues["driving"]) * (1 - solid)
    return sways * _below(cues["speed"], 1.2, 2.4) * _below(cues["straightness"], 0.7, 0.95)


def _above(values: np.ndarray, low: float, high: float) -> np.ndarray:
    return np.interp(values, (low, high), (0, 1))


def _below(values: np.ndarray, low: float, high: float) -> np.ndarray:
    return np.interp(values, (low, high), (1, 0))
