"""A working-size mask at the input's size, with pixel work only along its outline."""

import numpy as np

from .._support.jit import kernel


def enlarged(soft_mask: np.ndarray, shape: tuple[int, int]) -> np.ndarray:
    """bool (H, W): where uint8 (h, w) `soft_mask`, stretched bilinearly, is nearer to 255 than to 0."""
    mask = np.zeros(shape, np.bool_)
    _enlarge(soft_mask, mask)
    return mask


@kernel
def _first(index: int, working_size: int, size: int) -> int:
    """The first input pixel at or past the centre of working pixel `index`, which may be past either end."""
    return min(max(((2 * index + 1) * size + working_size - 1) // (2 * working_size), 0), size)


@kernel
def _enlarge(soft_mask: np.ndarray, mask: np.ndarray) -> None:
    """Visit each square between four working pixels' centres."""
    (h, w), (height, width) = soft_mask.shape, mask.shape
    for row in range(-1, h):
        above, below = soft_mask[max(row, 0)], soft_mask[min(row + 1, h - 1)]
        top, bottom = _first(row, h, height), _first(row + 1, h, height)
        brightest = np.uint8(0)
        for x in range(w):
            brightest = max(brightest, above[x], below[x])
        for column in range(-1, w if brightest > 127 else -1):
            near, far = np.uint32(max(column, 0)), np.uint32(min(column + 1, w - 1))
            a, b, c, d = above[near], above[far], below[near], below[far]
            if (a | b | c | d) < 128:
                continue
            left, right = _first(column, w, width), _first(column + 1, w, width)
            for y in range(top, bottom):
                if (a & b & c & d) >= 128:
                    for x in range(left, right):
                        mask[y, np.uint32(x)] = True
                    continue
                down = (y + 0.5) * (h / height) - 0.5 - row
                start, end = a + down * (np.float64(c) - a), b + down * (np.float64(d) - b)
                for x in range(left, right):
                    mask[y, x] = start + ((x + 0.5) * (w / width) - 0.5 - column) * (end - start) > 127.5
