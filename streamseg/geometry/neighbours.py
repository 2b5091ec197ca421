"""Short-range exchange between touching superpixels of like colour."""

import numpy as np

from .._support.jit import kernel
from ..superpixels.graph import Superpixels

_COLOUR = 5.0
"""The L'ab distance over which the exchange falls by a factor of e."""


class Neighbours:
    """A superpixel graph whose edges conduct less where colours differ."""

    def __init__(self, superpixels: Superpixels) -> None:
        self._edges = superpixels.edges
        self._conductance = np.empty(len(self._edges), np.float32)
        side = float(np.sqrt(superpixels.labels.size / len(superpixels)))
        _conduct(self._edges, superpixels.lab, superpixels.contact, side, self._conductance)

    def diffuse(self, sums: np.ndarray, weights: np.ndarray, sweeps: int) -> tuple[np.ndarray, np.ndarray]:
        """Spread (K,) weighted sums and their weights. Each sweep reaches about one superpixel further."""
        both = np.empty((len(sums), 2), np.float32)
        both[:, 0], both[:, 1] = sums, weights
        _diffuse(self._edges, self._conductance, sweeps, both)
        return both[:, 0], both[:, 1]

    def best_rival(self, along: np.ndarray, across: np.ndarray, quality: np.ndarray) -> np.ndarray:
        """int64 (K,): the neighbour of most `quality` among those that step otherwise, else oneself."""
        rivals = np.arange(len(along))
        _choose(self._edges, along, across, quality, np.zeros(len(along), np.float32), rivals)
        return rivals


@kernel
def _conduct(
    edges: np.ndarray, lab: np.ndarray, contact: np.ndarray, side: float, result: np.ndarray
) -> None:
    f = np.float32
    for e in range(len(edges)):
        a, b = np.uint32(edges[e, 0]), np.uint32(edges[e, 1])
        squares = (lab[a, 0] - lab[b, 0]) ** 2 + (lab[a, 1] - lab[b, 1]) ** 2 + (lab[a, 2] - lab[b, 2]) ** 2
        alike = f(1) / (f(1) + squares * f(_COLOUR**-2)) ** 2
        result[e] = f(0.4) * min(contact[e] / f(side), f(1)) * alike


@kernel
def _diffuse(edges: np.ndarray, conductance: np.ndarray, sweeps: int, values: np.ndarray) -> None:
    for sweep in range(sweeps):
        for i in range(len(edges)):
            e = np.uint32(len(edges) - 1 - i if sweep % 2 else i)
            a, b = np.uint32(edges[e, 0]), np.uint32(edges[e, 1])
            for c in range(2):
                flux = conductance[e] * (values[b, c] - values[a, c])
                values[a, c] += flux
                values[b, c] -= flux


@kernel
def _choose(
    edges: np.ndarray,
    along: np.ndarray,
    across: np.ndarray,
    quality: np.ndarray,
    merits: np.ndarray,
    rivals: np.ndarray,
) -> None:
    for e in range(len(edges)):
        a, b = np.uint32(edges[e, 0]), np.uint32(edges[e, 1])
        apart = min(abs(along[a] - along[b]) + abs(across[a] - across[b]) - np.float32(1), np.float32(3))
        for own, other in ((a, b), (b, a)):
            if apart * quality[other] > merits[own]:
                merits[own], rivals[own] = apart * quality[other], other
