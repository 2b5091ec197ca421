"""Each superpixel's step along and across its epipolar line, and how far that can be relied on."""

from typing import NamedTuple

import numpy as np

from .._support.jit import kernel
from .alignment import Aligner, Fit, Guess
from .egomotion import Egomotion
from .lines import Lines, inverse_depth_of

_POOR_FIT = 10.0
"""A fit with this misfit counts half."""
_DOUBTFUL = 2.5
"""Above this misfit, other steps are tried too."""
_BETTER = 1.5, 2.0
"""A neighbour's step, and one that is searched for, are taken if they fit this many times better."""
_LONGER = 1.4, 0.6, 3
"""Superpixels take turns to try longer steps: the least factor, the spacing of the factors, and how many."""
_SLACK = 1.5, 0.015
"""A still thing may miss its line by this many times the matches' noise, plus this share of its step."""


class Steps(NamedTuple):
    """The best Fit of K superpixels onto the previous frame. All are float32 (K,)."""

    along: np.ndarray
    across: np.ndarray
    misfit: np.ndarray
    inverse_depth: np.ndarray
    """The distance travelled over the depth, if the superpixel is still."""
    quality: np.ndarray
    """0..1: how far the step along the line can be relied on. It is 0 unless the superpixel is `inside`."""
    quality_across: np.ndarray
    """The same across the line."""
    slack: np.ndarray
    """Working pixels by which a still thing may miss its line."""

    @classmethod
    def of(cls, fit: Fit, aligner: Aligner, lines: Lines, inside: np.ndarray, egomotion: Egomotion) -> Steps:
        """bool (K,) `inside` is whether a superpixel was in view, and is not ignored."""
        table = np.empty((4, len(inside)), np.float32)
        _grade(fit, aligner.sharpness, lines.lever, inside, egomotion.forwards, egomotion.noise, table)
        return cls(*fit, *table)


def find_steps(aligner: Aligner, lines: Lines, edges: np.ndarray, expected: np.ndarray | None) -> Fit:
    """Refine the dense flow, which bleeds over outlines, on each superpixel's own pixels.

    Where it fits badly, other steps are tried, as in PatchMatch (Barnes et al. 2009): the (K,) step that is
    `expected` from the last frame, or else a longer one, and then a neighbour's. The flow falls short of
    near poles and oncoming cars. Without `expected`, only the neighbour's step is tried.
    """
    guess = Guess.free(lines.along, lines.across)
    fit = aligner.fit(guess, rounds=3)
    if expected is not None:
        _guess_longer(fit, expected, guess)
        fit.take_better(aligner.fit(guess), _BETTER[1])
    _guess_neighbours(edges, fit, aligner.sharpness[0], np.zeros((2, len(fit.along)), np.float32), guess)
    fit.take_better(aligner.fit(guess), _BETTER[0])
    return fit


@kernel
def _grade(
    fit: Fit,
    sharpness: np.ndarray,
    lever: np.ndarray,
    inside: np.ndarray,
    forwards: float,
    noise: float,
    table: np.ndarray,
) -> None:
    for k in range(len(inside)):
        table[0, k] = inverse_depth_of(np.float64(fit.along[k]), lever[k], forwards)
        trust = inside[k] / (1 + (fit.misfit[k] / _POOR_FIT) ** 2)
        for axis in range(2):
            table[1 + axis, k] = trust * sharpness[axis, k] / (sharpness[axis, k] + 3 * fit.misfit[k])
        table[3, k] = _SLACK[0] * noise + _SLACK[1] * abs(fit.along[k])


@kernel
def _guess_longer(fit: Fit, expected: np.ndarray, guess: Guess) -> None:
    for k in range(len(expected)):
        along = fit.along[k]
        longer = (
            expected[k] if expected[k] > along + 1 else along * (_LONGER[0] + _LONGER[1] * (k % _LONGER[2]))
        )
        guess.along[k], guess.across[k] = longer, 0
        guess.aside[k] = guess.high[k] * (fit.misfit[k] > _DOUBTFUL) * (longer > along + 1)


@kernel
def _guess_neighbours(
    edges: np.ndarray, fit: Fit, sharpness: np.ndarray, scores: np.ndarray, guess: Guess
) -> None:
    """Guess the step of the surest neighbour among those that step otherwise. `scores` starts as zeros."""
    f, (along, across, misfit) = np.float32, fit
    for k in range(len(along)):
        scores[0, k], guess.aside[k] = sharpness[k] / ((sharpness[k] + f(5)) * misfit[k]), 0
    for e in range(len(edges)):
        a, b = np.uint32(edges[e, 0]), np.uint32(edges[e, 1])
        apart = min(abs(along[a] - along[b]) + abs(across[a] - across[b]) - f(1), f(3))
        if apart > 0:
            for own, other in ((a, b), (b, a)):
                if misfit[own] > _DOUBTFUL and apart * scores[0, other] > scores[1, own]:
                    scores[1, own], guess.aside[own] = apart * scores[0, other], guess.high[own]
                    guess.along[own], guess.across[own] = along[other], across[other]
