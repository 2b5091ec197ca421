"""A frame that is converted to full-size BGR only if someone reads it."""

from abc import ABC, abstractmethod
from typing import Any

import numpy as np


class DeferredFrame(ABC):
    """A large picture in its decoder's own form. Safe from any thread."""

    shape: tuple[int, int, int]
    """That of `full()`."""

    @abstractmethod
    def full(self) -> np.ndarray:
        """uint8 (H, W, 3), BGR. Every call gives the same array."""

    @abstractmethod
    def shrunk(self, width: int, height: int) -> np.ndarray:
        """uint8 (height, width, 3), BGR, by linear sampling. Both sides must be even."""

    def __reduce__(self) -> tuple[Any, ...]:
        return np.asarray, (self.full(),)


def in_full(frame: np.ndarray | DeferredFrame) -> np.ndarray:
    return frame.full() if isinstance(frame, DeferredFrame) else frame
