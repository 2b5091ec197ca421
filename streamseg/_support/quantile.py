"""Quantiles, without the cost of NumPy's general function."""

import numpy as np

from .jit import kernel


def percentile(values: np.ndarray, share: float) -> float:
    """The value below which `share` (0..1) of the values lie, or 0 without any."""
    rank = int(values.size * share)
    return float(np.partition(values, rank, axis=None)[rank]) if values.size else 0.0


@kernel
def quantile(values: np.ndarray, weights: np.ndarray, share: float) -> float:
    """The value below which `share` of the weight lies, by quickselect."""
    values, weights, count = values.copy(), weights.copy(), len(values)
    wanted = 0.0
    for weight in weights:
        wanted += share * weight
    while True:
        pivot, below, equal, lower = values[count // 2], 0.0, 0.0, False
        for i in range(count):
            below += weights[i] * (values[i] < pivot)
            equal += weights[i] * (values[i] == pivot)
            lower |= values[i] < pivot
        down, left = lower and wanted <= below, 0
        if not down:
            wanted -= below + equal
        for i in range(count):
            value = values[i]
            values[left], weights[left] = value, weights[i]
            left += value < pivot if down else value > pivot
        if not (0 < left < count and (down or wanted > 0)):  # Each round shortens the list, even with NaN.
            return pivot
        count = left
