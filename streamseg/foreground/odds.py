"""Cues summed into log-odds."""

from collections.abc import Mapping

import numpy as np

Cues = dict[str, np.ndarray]
"""Named measurements of one shape. A cue that is switched off is absent."""


def weigh(cues: Cues, weights: Mapping[str, float]) -> np.ndarray:
    """The weighted sum of the cues, plus the weight named "bias"."""
    names = [name for name in weights if name in cues]
    if not names:
        return np.full_like(next(iter(cues.values())), weights["bias"])
    factors = np.array([weights[name] for name in names], np.float32)
    return np.einsum(
        "i,i...->...", factors, np.array([cues[name] for name in names], np.float32)
    ) + np.float32(weights["bias"])


def probability(odds: np.ndarray) -> np.ndarray:
    """The logistic function, in a form that cannot overflow."""
    return np.float32(0.5) + np.float32(0.5) * np.tanh(np.float32(0.5) * odds)
