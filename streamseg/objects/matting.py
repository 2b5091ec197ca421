"""A working-size mask as an alpha matte whose edge follows the full-size picture."""

import cv2
import numpy as np

from .._support.jit import kernel

_BAND = 5
"""Working pixels: the width of the band around the mask's outline in which alpha is estimated."""
_REACH = 4
"""Working pixels over which the colours on either side are averaged."""
_ALIKE = 40.0
"""The distance between those colours, in BGR levels, at which they and the mask count equally."""


def matte(soft_mask: np.ndarray, frame: np.ndarray) -> np.ndarray:
    """float32 (H, W) in 0..1, from uint8 (h, w) `soft_mask` and the uint8 (H, W, 3) `frame`.

    With F and B the mean colours just inside and outside the mask, and m the blurred mask,
    alpha = ((I - B) . (F - B) + e m) / (|F - B|^2 + e). It is 0 and 1 beyond the band.
    """
    mask = (soft_mask > 127).astype(np.float32)
    if not mask.any():
        return np.zeros(frame.shape[:2], np.float32)
    blurred = cv2.blur(mask, (_BAND, _BAND))
    # Thin parts and narrow gaps would be lost in the blur alone.
    prior = cv2.addWeighted(blurred, 0.6, cv2.blur(mask, (3, 3)), 0.4, 0)
    prior = np.where(mask > 0, np.maximum(prior, 0.55), np.minimum(prior, 0.45))
    alpha = cv2.resize(prior, frame.shape[1::-1])
    _refine(prior, frame if frame.flags.writeable else frame.copy(), alpha)
    return np.clip(alpha, 0, 1, out=alpha)


@kernel
def _refine(prior: np.ndarray, frame: np.ndarray, alpha: np.ndarray) -> None:
    (h, w), (height, width) = prior.shape, alpha.shape
    sides = np.empty((2, 4), np.float32)
    for row in range(h):
        for column in range(w):
            if not 0.001 < prior[row, column] < 0.999:
                continue
            sides[:] = 0
            for y in range(max(row - _REACH, 0), min(row + _REACH + 1, h), 2):
                for x in range(max(column - _REACH, 0), min(column + _REACH + 1, w), 2):
                    side, weight = int(prior[y, x] > 0.5), (prior[y, x] - np.float32(0.5)) ** 2
                    at_y, at_x = (2 * y + 1) * height // (2 * h), (2 * x + 1) * width // (2 * w)
                    for c in range(3):
                        sides[side, c] += weight * frame[at_y, at_x, c]
                    sides[side, 3] += weight
            both = sides[0, 3] > 0 and sides[1, 3] > 0
            apart = 0.0
            for c in range(3):
                sides[0, c] = sides[0, c] / sides[0, 3] if both else 0
                sides[1, c] = sides[1, c] / sides[1, 3] - sides[0, c] if both else 0
                apart += sides[1, c] ** 2
            for y in range(row * height // h, (row + 1) * height // h):
                for x in range(column * width // w, (column + 1) * width // w):
                    m = alpha[y, x]
                    along = 0.0
                    for c in range(3):
                        along += (frame[y, x, c] - sides[0, c]) * sides[1, c]
                    # A colour within a seventh of either side's is that side's.
                    estimate = (1.4 * along - 0.2 * apart + _ALIKE**2 * m) / (apart + _ALIKE**2)
                    alpha[y, x] = min(max(estimate, 4 * m - 3), 4 * m)
