"""Short-range exchange between touching superpixels of like colour."""

import numpy as np

from .._support.jit import kernel
from ..superpixels.graph import Superpixels

_COLOUR = 5.0
"""The L'ab distance at which the exchange has fallen to a quarter."""


class Neighbours:
    """A superpixel graph whose edges conduct less where colours differ."""

    def __init__(self, superpixels: Superpixels) -> None:
        self._edges = superpixels.edges
        self._conductance = superpixels.contact * np.float32(
            (len(superpixels) / superpixels.labels.size) ** 0.5
        )
        _conduct(self._edges, superpixels.lab, self._conductance)

    def diffuse(self, sums: np.ndarray, weights: np.ndarray, sweeps: int) -> tuple[np.ndarray, np.ndarray]:
        """Spread (K,) weighted sums and their weights. Each sweep reaches about one superpixel further."""
        sums, weights = sums.copy(), weights.copy()
        _diffuse(self._edges, self._conductance, sweeps, sums, weights)
        return sums, weights


@kernel
def _conduct(edges: np.ndarray, lab: np.ndarray, conductance: np.ndarray) -> None:
    """`conductance` starts as the length of each boundary, in sides of a superpixel."""
    f = np.float32
    for e in range(len(edges)):
        a, b = np.uint32(edges[e, 0]), np.uint32(edges[e, 1])
        squares = (lab[a, 0] - lab[b, 0]) ** 2 + (lab[a, 1] - lab[b, 1]) ** 2 + (lab[a, 2] - lab[b, 2]) ** 2
        conductance[e] = f(0.4) * min(conductance[e], f(1)) / (f(1) + squares * f(_COLOUR**-2)) ** 2


@kernel
def _diffuse(
    edges: np.ndarray, conductance: np.ndarray, sweeps: int, sums: np.ndarray, weights: np.ndarray
) -> None:
    for sweep in range(sweeps):
        for i in range(len(edges)):
            e = np.uint32(len(edges) - 1 - i if sweep % 2 else i)
            a, b = np.uint32(edges[e, 0]), np.uint32(edges[e, 1])
            sum_a, sum_b, weight_a, weight_b = sums[a], sums[b], weights[a], weights[b]
            flux, weight_flux = conductance[e] * (sum_b - sum_a), conductance[e] * (weight_b - weight_a)
            sums[a], sums[b] = sum_a + flux, sum_b - flux
            weights[a], weights[b] = weight_a + weight_flux, weight_b - weight_flux
