"""Links between two frames' superpixels, and the location prior that flows along them."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from ..._support.jit import kernel

_SATURATION = 0.75
"""Share of the recent peak at which the prior is certain."""
_MIN_PEAK = 0.25
"""A lower peak is not scaled up, so stale or faint evidence stays weak."""
_LIMITS = (0.005, 0.999)
"""FST's bounds on the prior, which let the other terms overrule it."""


@dataclass(frozen=True, eq=False)
class Links:
    """The temporal edges: N pairs of a current superpixel and a previous one that it covers."""

    current: np.ndarray
    """int (N,)."""
    previous: np.ndarray
    """int (N,)."""
    share: np.ndarray
    """float (N,): the part of the current superpixel that came from the previous one."""
    count: int
    """Superpixels in the current frame."""

    @classmethod
    def follow(cls, labels: np.ndarray, previous: np.ndarray, flow: np.ndarray) -> Links:
        """Follow (h, w, 2) `flow` from `labels` back to `previous`, dropping pixels that leave the frame."""
        runs = np.empty((3, labels.size), np.int32)
        found = _list_runs(labels, previous, np.ascontiguousarray(flow, np.float32), runs)
        count = int(labels.max()) + 1
        shape = (count, int(previous.max()) + 1)
        pairs = sparse.csr_array((runs[2, :found], (runs[0, :found], runs[1, :found])), shape).tocoo()
        pairs.sum_duplicates()  # SciPy 1.13.0 leaves them.
        return cls(pairs.row, pairs.col, pairs.data / np.bincount(pairs.row, pairs.data)[pairs.row], count)

    def total(self, values: np.ndarray) -> np.ndarray:
        """float (K,): the sum of (N,) `values` over each current superpixel's links."""
        return np.bincount(self.current, values, self.count)


class LocationPrior:
    """How much independent motion has been seen at each superpixel: FST's forward pass, with a decay."""

    def __init__(self) -> None:
        self._seen = np.zeros(0)
        self._trust = np.zeros(0)
        self._peak = _MIN_PEAK

    def update(self, inside: np.ndarray, trust: np.ndarray, links: Links | None, keep: float) -> np.ndarray:
        """float (K,) probabilities, from `keep` parts of what `links` carry and the rest of `inside` (K,).

        `trust` (K,) is how reliable a superpixel's flow is; it weighs what the next frame takes from it.
        """
        seen = (1 - keep) * inside.astype(np.float64)
        if links is not None:
            weight = links.share * self._trust[links.previous]
            carried = links.total(weight * self._seen[links.previous])
            seen += keep * carried / np.maximum(links.total(weight), 1e-300)
        self._seen, self._trust = seen, trust
        self._peak = max(keep * self._peak, seen.max(), _MIN_PEAK)
        return np.clip(seen / (_SATURATION * self._peak), *_LIMITS)


@kernel
def _list_runs(labels: np.ndarray, previous: np.ndarray, flow: np.ndarray, runs: np.ndarray) -> int:
    """Columns of `runs` become (current label, previous label, pixels), one for each run of equal pairs."""
    h, w = labels.shape
    last = -1
    for y in range(h):
        for x in range(w):
            row, column = int(np.floor(y + flow[y, x, 1] + 0.5)), int(np.floor(x + flow[y, x, 0] + 0.5))
            if 0 <= row < previous.shape[0] and 0 <= column < previous.shape[1]:
                here, there = labels[y, x], previous[row, column]
                if last < 0 or runs[0, last] != here or runs[1, last] != there:
                    last += 1
                    runs[0, last], runs[1, last], runs[2, last] = here, there, 0
                runs[2, last] += 1
    return last + 1
