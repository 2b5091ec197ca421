"""Merging of the fine superpixels, best pair first."""

import numpy as np

from ..config import Config
from ..jit import kernel
from ..superpixels.graph import Superpixels


def merge_best_first(superpixels: Superpixels, config: Config) -> np.ndarray:
    """Each superpixel's group in 0..G-1."""
    share = superpixels.size[:, None] / superpixels.labels.size
    sums = np.concatenate((share, superpixels.lab * share), axis=1)
    groups = np.arange(len(superpixels), dtype=np.int32)
    _merge(sums, superpixels.edges, config.merge_limit, groups)
    return np.unique(groups, return_inverse=True)[1].astype(np.int32)


@kernel
def _merge(sums: np.ndarray, edges: np.ndarray, limit: float, groups: np.ndarray) -> None:
    for level in range(8):
        for e in range(len(edges)):
            a, b = groups[edges[e, 0]], groups[edges[e, 1]]
            while groups[a] != a:
                a = groups[a]
            while groups[b] != b:
                b = groups[b]
            cost = 0.0
            for c in range(1, 4):
                cost += (sums[a, c] / sums[a, 0] - sums[b, c] / sums[b, 0]) ** 2
            if a != b and cost * min(sums[a, 0], sums[b, 0]) < limit / 3.0 ** (7 - level):
                groups[max(a, b)] = min(a, b)
                for c in range(4):
                    sums[min(a, b), c] += sums[max(a, b), c]
        for k in range(len(groups)):
            groups[k] = groups[groups[k]]
