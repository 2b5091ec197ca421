"""Each superpixel's step along and across its epipolar line, and how far that can be relied on."""

from typing import NamedTuple

import numpy as np

from .._support.jit import kernel
from .alignment import Aligner, Fit, Guess
from .egomotion import Egomotion
from .lines import Lines, nearness_of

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
    nearness: np.ndarray
    """The distance travelled over the depth, if the superpixel is still."""
    quality: np.ndarray
    """0..1: how far the step along the line can be relied on. It is 0 unless the superpixel is `inside`."""
    quality_across: np.ndarray
    """The same across the line."""
    slack: np.ndarray
    """Working pixels by which a still thing may miss its line."""

    @classmethod
    def of(
        cls, fit: Fit, aligner: Aligner, lines: Lines, inside: np.ndarray, egomotion: Egomotion
    ) -> "Steps":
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
    fit = aligner.fit(Guess.free(lines.along, lines.across), rounds=3)
    if expected is not None:
        longer = fit.along * (_LONGER[0] + _LONGER[1] * (np.arange(len(expected)) % _LONGER[2]))
        guess = np.where(expected > fit.along + 1, expected, longer)
        doubtful = (fit.misfit > _DOUBTFUL) & (guess > fit.along + 1)
        fit.take_better(aligner.fit(Guess.free(guess, 0.0, doubtful)), _BETTER[1])
    rivals, sharpness = np.zeros((3, len(fit.along)), np.float32), aligner.sharpness[0]
    _choose_rivals(edges, fit, sharpness / ((sharpness + 5) * fit.misfit), rivals)
    doubtful = (fit.misfit > _DOUBTFUL) & (rivals[2] > 0)
    fit.take_better(aligner.fit(Guess.free(rivals[0], rivals[1], doubtful)), _BETTER[0])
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
        table[0, k] = nearness_of(np.float64(fit.along[k]), lever[k], forwards)
        trust = inside[k] / (1 + (fit.misfit[k] / _POOR_FIT) ** 2)
        for axis in range(2):
            table[1 + axis, k] = trust * sharpness[axis, k] / (sharpness[axis, k] + 3 * fit.misfit[k])
        table[3, k] = _SLACK[0] * noise + _SLACK[1] * abs(fit.along[k])


@kernel
def _choose_rivals(edges: np.ndarray, fit: Fit, quality: np.ndarray, rivals: np.ndarray) -> None:
    """Fill `rivals` with the step and the score of the neighbour of most `quality` that steps otherwise."""
    for e in range(len(edges)):
        a, b = np.uint32(edges[e, 0]), np.uint32(edges[e, 1])
        apart = abs(fit.along[a] - fit.along[b]) + abs(fit.across[a] - fit.across[b]) - np.float32(1)
        if apart > 0:
            for own, other in ((a, b), (b, a)):
                score = min(apart, np.float32(3)) * quality[other]
                if score > rivals[2, own]:
                    rivals[0, own], rivals[1, own], rivals[2, own] = (
                        fit.along[other],
                        fit.across[other],
                        score,
                    )
