"""The weighted quantile."""

import numpy as np

from .jit import kernel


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
