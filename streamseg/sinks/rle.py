"""COCO's compressed run-length encoding of a mask."""

from typing import Any

import numpy as np

_DIGITS = 7
"""Five-bit digits that the longest run in a frame needs."""


def encode_rle(inside: np.ndarray, corner: tuple[int, int], shape: tuple[int, int]) -> dict[str, Any]:
    """Encode an (H, W) mask that is empty but for the bool patch `inside`, whose top left is at (x, y)."""
    height, width = shape
    # Runs go down columns. A blank row above and below the patch closes each of them.
    columns = np.zeros((inside.shape[1], inside.shape[0] + 2), bool)
    columns[:, 1:-1] = inside.T
    x, y = np.divmod(np.flatnonzero(columns.ravel()[1:] != columns.ravel()[:-1]), columns.shape[1])
    edges, seen = np.unique((x + corner[0]) * height + y + corner[1], return_counts=True)
    # An edge seen twice is a run that goes on at the top of the next column.
    edges = edges[(seen == 1) & (edges < height * width)]
    runs = np.diff(edges, prepend=0, append=height * width)
    runs[3:] = runs[3:] - runs[1:-2]

    # Each number is signed, in five-bit digits from the lowest; bit 0x20 says that another digit follows.
    shifted = runs[:, None] >> (5 * np.arange(_DIGITS))
    more = (shifted < -16) | (shifted >= 16)
    used = np.ones_like(more)
    used[:, 1:] = more[:, :-1]
    characters = ((shifted & 0x1F) + 0x20 * more + ord("0"))[used]
    return {"size": [height, width], "counts": characters.astype(np.uint8).tobytes().decode()}
