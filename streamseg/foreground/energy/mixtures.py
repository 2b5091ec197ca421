"""Gaussian mixtures of colour that follow a stream: one step of EM a frame, on fading statistics."""

import math

import numpy as np

from ..._support.jit import kernel

_VARIANCE_FLOOR = 4.0
"""Added to each colour variance, in grey levels squared, so that one flat colour has a finite density."""
_STARVED = 0.004
"""A component with less than this share of the weight is given up, and reused to split another."""
_FIRST_STEPS = 4
"""Steps of EM after each split, when there is no earlier fit to start from."""
_FORGOTTEN = 1e-3
"""Total weight, in samples, below which a mixture starts afresh."""
_UNIFORM = -3 * math.log(256)
_SURE_FOREGROUND, _SURE_BACKGROUND = 0.6, 0.2
"""A superpixel teaches the foreground above the first probability, and the background below the second."""
_MEMORY = 2.0
"""Seconds in which a sample's weight falls by a factor of e."""
_PATIENCE = 1.0
"""Seconds without a sample before the foreground is forgotten, so that what stops moving is let go."""
_MAX_LOG_RATIO = 6.0
"""Far from both mixtures, their ratio is large and means nothing."""


class Appearance:
    """E_A of Eq. 5: a foreground and a background mixture, of FST's five and eight components."""

    def __init__(self) -> None:
        self._foreground, self._background = Mixture(5), Mixture(8)
        self._idle = 0.0

    def update(self, colours: np.ndarray, belief: np.ndarray, dt: float) -> np.ndarray:
        """Learn (K, 3) `colours` by `belief` (K,) that they are foreground; return their (K,) log-odds."""
        sure, keep = belief > _SURE_FOREGROUND, math.exp(-dt / _MEMORY)
        self._idle = 0.0 if sure.any() else self._idle + dt
        self._foreground.fade(keep if self._idle <= _PATIENCE else 0)
        self._foreground.learn(colours[sure], belief[sure])
        self._background.fade(keep)
        self._background.learn(colours, belief < _SURE_BACKGROUND)
        if not (self._foreground.ready and self._background.ready):
            return np.zeros(len(colours), np.float32)
        ratio = self._foreground.log_density(colours) - self._background.log_density(colours)
        return ratio.clip(-_MAX_LOG_RATIO, _MAX_LOG_RATIO)


class Mixture:
    """A full-covariance mixture over three channels in 0..255.

    Its whole state is each component's weighted sum of z z', with z = (colour, 1).
    """

    def __init__(self, components: int) -> None:
        self._moments = np.zeros((components, 4, 4))
        self._forms = np.zeros((0, 4, 4))

    @property
    def ready(self) -> bool:
        """Whether it remembers any colour."""
        return len(self._forms) > 0

    def fade(self, keep: float) -> None:
        """Scale the weight of everything learnt so far by `keep`."""
        self._moments *= keep
        if self._moments[:, 3, 3].sum() < _FORGOTTEN:
            self._moments[:] = 0
            self._forms = self._forms[:0]

    def learn(self, colours: np.ndarray, weights: np.ndarray) -> None:
        """Add (N, 3) `colours` with (N,) `weights`, which may be zero."""
        if weights.sum() < _FORGOTTEN:
            return
        colours, weights = np.ascontiguousarray(colours, np.float32), weights.astype(np.float32)
        if self.ready:
            self._absorb(colours, weights)
            self._split()
            return
        self._forms = np.zeros((1, 4, 4))
        for _ in self._moments:
            for _ in range(_FIRST_STEPS):
                self._moments[:] = 0
                self._absorb(colours, weights)
            self._split()

    def log_density(self, colours: np.ndarray) -> np.ndarray:
        """float32 (N,): ln p(colour). Before any learning, all colours are equally likely."""
        density = np.full(len(colours), _UNIFORM, np.float32)
        if self.ready:
            shares = np.empty((len(self._forms), len(colours)), np.float32)
            return _share_out(np.ascontiguousarray(colours, np.float32), self._forms, shares)
        return density

    def _absorb(self, colours: np.ndarray, weights: np.ndarray) -> None:
        shares = np.empty((len(self._forms), len(colours)), np.float32)
        _share_out(colours, self._forms, shares)
        _add_moments(colours, shares * weights, self._moments)
        self._refit()

    def _refit(self) -> None:
        """Drop starved components, and write each other's ln(share * density) as the form z' F z."""
        weight = self._moments[:, 3, 3]
        live = self._moments[weight > _STARVED * weight.sum()]
        self._moments[: len(live)], self._moments[len(live) :] = live, 0
        weight = live[:, 3, 3]
        # The inverse of [[C + m m', m], [m', 1]] is the form 1 + (c - m)' inv(C) (c - m); both have det C.
        second = live / weight[:, None, None] + np.diag([_VARIANCE_FLOOR] * 3 + [0])
        self._forms = -0.5 * np.linalg.inv(second)
        volume = (2 * math.pi) ** 3 * np.linalg.det(second)
        self._forms[:, 3, 3] += 0.5 + np.log(weight / weight.sum() / np.sqrt(volume))

    def _split(self) -> None:
        """If a component is free, halve the one of most scatter across its long axis (Orchard and Bouman)."""
        count = len(self._forms)
        if count == len(self._moments):
            return
        live = self._moments[:count]
        weight = live[:, 3, 3]
        mean = live[:, 3] / weight[:, None]
        variance, axes = np.linalg.eigh(live / weight[:, None, None] - mean[:, :, None] * mean[:, None])
        k = int(np.argmax(variance[:, -1] * weight))
        if variance[k, -1] > _VARIANCE_FLOOR:
            # Each half of a Gaussian has its mean sqrt(2 / pi) deviations from the whole's.
            shift = np.outer(axes[k, :, -1] * math.sqrt(2 / math.pi * variance[k, -1]), live[k, 3])
            self._moments[[k, count]] = (live[k] + shift + shift.T) / 2, (live[k] - shift - shift.T) / 2
            self._refit()


def _share_out(colours: np.ndarray, forms: np.ndarray, shares: np.ndarray) -> np.ndarray:
    """The E step: fill (C, N) `shares` with responsibilities, and return each colour's log density."""
    _evaluate(colours, forms, shares)
    peak = shares.max(axis=0)
    shares -= peak
    np.exp(np.maximum(shares, -50, out=shares), out=shares)  # denormal results would be slow
    total = shares.sum(axis=0)
    shares /= total
    return peak + np.log(total)


@kernel
def _evaluate(colours: np.ndarray, forms: np.ndarray, values: np.ndarray) -> None:
    for k in range(len(forms)):
        f = forms[k]
        for i in range(len(colours)):
            x, y, z = colours[i, 0], colours[i, 1], colours[i, 2]
            values[k, i] = (
                x * (f[0, 0] * x + 2 * (f[0, 1] * y + f[0, 2] * z + f[0, 3]))
                + y * (f[1, 1] * y + 2 * (f[1, 2] * z + f[1, 3]))
                + z * (f[2, 2] * z + 2 * f[2, 3])
                + f[3, 3]
            )


@kernel
def _add_moments(colours: np.ndarray, shares: np.ndarray, moments: np.ndarray) -> None:
    for k in range(len(shares)):
        for a in range(4):
            for b in range(a + 1):
                total = 0.0
                for i in range(len(colours)):
                    first = np.float64(colours[i, a]) if a < 3 else 1.0
                    total += first * (colours[i, b] if b < 3 else np.float32(1)) * shares[k, i]
                moments[k, a, b] += total
                moments[k, b, a] = moments[k, a, b]
