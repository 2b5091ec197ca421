"""Real pictures given a depth, and seen from a travelling camera. Near things slide, yet are scenery."""

import math
from collections.abc import Sequence

import cv2
import numpy as np

from .footage import Footage


class Relief:
    """A backdrop with cut-out props before it. A point steps by its nearness times the camera's travel."""

    def __init__(self, rng: np.random.Generator, picture: np.ndarray, donors: Sequence[Footage]) -> None:
        h, w = self._shape = picture.shape[:2]
        self._picture = picture
        self._grid = np.dstack(np.meshgrid(np.arange(w), np.arange(h))).astype(np.float32)
        from_above = rng.random() < 0.35
        horizon = rng.uniform(-2.5, -0.3) if from_above else rng.uniform(0.1, 0.6)
        ground = np.maximum((self._grid[..., 1] / h - horizon) / (1 - horizon), 0)
        bumps = cv2.resize(rng.random((4, 6), np.float32), (w, h), interpolation=cv2.INTER_CUBIC)
        self._nearness = np.maximum(ground, 0.05 + rng.uniform(0, 0.4) * bumps) + rng.uniform(0, 0.1) * bumps
        self._props = []
        for index in rng.integers(len(donors), size=rng.integers(1, 4) if donors else 0):
            sprite, foot = _prop(rng, donors[index], self._shape)
            base = max((foot / h - horizon) / (1 - horizon), 0.3) * rng.uniform(1, 1.6)
            bulge = cv2.blur(sprite[..., 3], (h // 6, h // 6)) * np.float32(rng.uniform(0, 0.3) / 255)
            rise = from_above * rng.uniform(0, 0.6) * np.maximum(foot - self._grid[..., 1], 0) / h
            self._props.append((base, sprite, (base + bulge + rise).astype(np.float32)))
        self._props.sort(key=lambda prop: prop[0])
        speed = math.exp(rng.uniform(math.log(0.5), math.log(5))) * rng.choice([-1, 1])
        self._velocity = speed * np.array([1, rng.normal(0, 0.2), rng.normal(0, 0.6) / w])
        self._sway = rng.normal(0, 1, 3) * (3, 3, 3 / w) * rng.choice([0, abs(speed)])
        self._rates = rng.uniform(0.05, 0.3, 3)
        # The camera may turn to keep the nearest prop in view, as when it circles a thing.
        self._fixated = rng.choice([0, rng.uniform(0.5, 1.1)]) * max(
            (prop[0] for prop in self._props), default=0
        )
        self._shake = rng.normal(0, 1, (2, 2)) * rng.uniform(0, 3)

    def view(self, count: float) -> np.ndarray:
        """The picture `count` frames after the middle of the take."""
        x, y, z = self._velocity * count + self._sway * np.sin(self._rates * count)
        h, w = self._shape
        travel = np.float32((x, y)) - np.float32(z) * (self._grid - np.float32((w / 2, h / 2)))
        turn = np.sin(np.array([0.23, 0.61]) * count) @ self._shake - self._fixated * np.array([x, y])
        turned = self._grid + turn.astype(np.float32)

        def seen(image: np.ndarray, nearness: np.ndarray, border: int) -> np.ndarray:
            places = turned + travel * nearness.mean()
            for _ in range(2):  # The nearness belongs to the place that is read.
                there = cv2.remap(nearness, places, None, cv2.INTER_LINEAR, None, cv2.BORDER_REPLICATE)
                places = turned + travel * cv2.merge([there, there])
            return cv2.remap(image, places, None, cv2.INTER_LINEAR, None, border)

        frame = seen(self._picture, self._nearness, cv2.BORDER_REFLECT)
        for _, sprite, nearness in self._props:
            layer = seen(sprite, nearness, cv2.BORDER_CONSTANT)
            share = cv2.extractChannel(layer, 3) * np.float32(1 / 255)
            frame = cv2.blendLinear(cv2.cvtColor(layer, cv2.COLOR_BGRA2BGR), frame, share, 1 - share)
        return frame


def _prop(rng: np.random.Generator, donor: Footage, shape: tuple[int, int]) -> tuple[np.ndarray, float]:
    """A BGRA picture of the donor's subject, or of a post cut from its frame, and the row of its foot."""
    h, w = shape
    index = rng.integers(len(donor.frames))
    frame, mask = np.array(donor.frames[index]), np.array(donor.labels[index, ..., 0])
    height = rng.uniform(0.25, 0.8) * h
    if rng.random() < 0.35 or not mask.any():
        left = rng.integers(mask.shape[1] - 50)
        mask[:] = 0
        mask[:, left : left + rng.integers(5, 50)], height = 255, rng.uniform(0.7, 1.4) * h
    left, top, width, tall = cv2.boundingRect(mask)
    scale, foot = min(height / tall, 0.7 * w / width, 2.5), rng.uniform(0.6, 1.15) * h
    across = rng.uniform(0.15, 0.85) * w - scale * (left + width / 2)
    matrix = np.array([[scale, 0, across], [0, scale, foot - scale * (top + tall)]])
    return cv2.warpAffine(cv2.merge([frame, mask]), matrix, (w, h)), foot
