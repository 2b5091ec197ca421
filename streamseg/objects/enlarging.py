"""A working-size mask at the input's size, with pixel work only along its outline."""

import functools

import numpy as np

from .._support.jit import kernel


def enlarged(soft_mask: np.ndarray, shape: tuple[int, int]) -> np.ndarray:
    """bool (H, W): where uint8 (h, w) `soft_mask`, stretched bilinearly, is nearer to 255 than to 0."""
    mask = np.zeros(shape, np.bool_)
    rows, columns = map(_firsts, soft_mask.shape, shape, strict=True)
    _enlarge(soft_mask, rows, columns, mask)
    return mask


@functools.lru_cache(maxsize=16)
def _firsts(working_size: int, size: int) -> np.ndarray:
    """The first input pixel at or past the centre of each working pixel, from -1 to `working_size`."""
    doubled = 2 * np.arange(-1, working_size + 1) + 1
    return ((doubled * size + working_size - 1) // (2 * working_size)).clip(0, size).astype(np.uint32)


@kernel
def _enlarge(soft_mask: np.ndarray, rows: np.ndarray, columns: np.ndarray, mask: np.ndarray) -> None:
    """Visit each square between four working pixels' centres, and each run of those inside as one."""
    (h, w), (height, width) = soft_mask.shape, mask.shape
    for row in range(-1, h):
        above, below = soft_mask[max(row, 0)], soft_mask[min(row + 1, h - 1)]
        brightest = np.uint8(0)
        for x in range(w):
            brightest = max(brightest, above[x], below[x])
        column = -1 if brightest > 127 else w
        while column < w:
            near, far = np.uint32(max(column, 0)), np.uint32(min(column + 1, w - 1))
            a, b, c, d = above[near], above[far], below[near], below[far]
            begin, column = column, column + 1
            if (a | b | c | d) < 128:
                continue
            inside = (a & b & c & d) >= 128
            while inside and column + 1 < w and (above[column + 1] & below[column + 1]) >= 128:
                column += 1
            left, right = columns[begin + 1], columns[column + 1]
            for y in range(rows[row + 1], rows[row + 2]):
                if inside:
                    for x in range(left, right):
                        mask[y, x] = True
                    continue
                down = (y + 0.5) * (h / height) - 0.5 - row
                start, end = a + down * (np.float64(c) - a), b + down * (np.float64(d) - b)
                for x in range(left, right):
                    mask[y, x] = start + ((x + 0.5) * (w / width) - 0.5 - begin) * (end - start) > 127.5
