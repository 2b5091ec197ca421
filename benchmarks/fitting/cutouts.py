"""A labelled subject, cut from its clip and pasted into another, where it may be tiny, fast, or stop."""

import cv2
import numpy as np

from .footage import Footage

_HORIZON = 0.47
"""Where a dashcam sees it, as a share of the picture's height."""


class Cutout:
    """Moves along a path of its own. Under a fixed camera it may wait at first, stop, and cast a shadow."""

    def __init__(
        self, rng: np.random.Generator, donor: Footage, shape: tuple[int, int], *, fixed: bool, steps: int
    ) -> None:
        self._frames, self._labels, self._shape = donor.frames, donor.labels, shape
        self._index = int(rng.integers(1, len(self._frames) - 1))
        self._turn = int(rng.choice([-1, 1]))
        self._area = np.exp(rng.uniform(np.log(1.2e-4), np.log(0.3 if fixed else 0.1))) * shape[0] * shape[1]
        speed = np.exp(rng.uniform(np.log(0.15 if fixed else 0.8), np.log(3 + 0.1 * self._area**0.5)))
        if (kind := rng.random()) < 0.2 and fixed:  # Large and slow, like a ship.
            self._area, speed = rng.uniform(0.02, 0.2) * shape[0] * shape[1], np.exp(rng.uniform(-2.8, -0.7))
        elif kind < 0.4 and not fixed:  # The camera follows it.
            speed = rng.uniform(0.05, 0.5)
        self._step = speed * np.exp(1j * (rng.choice([0, np.pi]) + rng.normal(0, 0.4)))
        self._place = complex(*rng.uniform((0.2, 0.3), (0.8, 0.8)) * shape[::-1])
        if fixed and speed > 1 and rng.random() < 0.6:  # It walks in.
            self._place = complex(shape[1] * (self._step.real < 0), self._place.imag)
            self._place -= self._step / speed * self._area**0.5
        self._start = rng.integers(5, 50) * (fixed and rng.random() < 0.3)
        stop = self._start + rng.integers(25, 70) if fixed and rng.random() < 0.5 else 10**6
        self._pause = range(stop, stop + rng.integers(20, 120))
        self._shadow = rng.uniform(0.25, 0.6) * (rng.random() < 0.5)
        self._slant = rng.normal(0, 0.8), rng.uniform(0.15, 0.5) * rng.choice([-1, 1])
        self._opacity = rng.uniform(0.15, 0.6) if fixed and rng.random() < 0.25 else 1.0  # as in haze
        self._shadow *= self._opacity == 1
        self._rigid = rng.random() < 0.3 or (fixed and speed < 0.6)
        self._steps, self._scale, self._growth, self._count = steps, 0.0, 0.0, 0
        self._largest, self._pattern, self._brightness = 2.0, 1.0, 1.0
        self._sway = np.zeros((2, 1))
        """The amplitudes, and the radians per frame, of the waves in its lean."""

    def paste(self, frame: np.ndarray, labels: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The next frame and its labels, with the subject on them."""
        h, w = self._shape
        moved = self._count >= self._start
        if moved and self._count not in self._pause:
            for _ in range(self._steps):
                self._advance()
        self._count += 1
        mask = np.ascontiguousarray(self._labels[self._index, ..., 0])
        moments = cv2.moments(mask)
        if not moments["m00"]:
            return frame, labels
        scale = self._scale = self._scale or min((self._area * 255 / moments["m00"]) ** 0.5, self._largest)
        x, y = moments["m10"] / moments["m00"], moments["m01"] / moments["m00"]
        # Only the part of the frame that the subject and its shadow can reach is worked on.
        left, top, width, height = cv2.boundingRect(mask)
        reach = scale * (max(width, height) + 2 * height * bool(self._shadow)) + 2
        x0, y0 = max(int(self._place.real - reach), 0), max(int(self._place.imag - reach), 0)
        size = min(int(self._place.real + reach), w) - x0, min(int(self._place.imag + reach), h) - y0
        if min(size) < 1:
            return frame, labels
        part = np.s_[y0 : y0 + size[1], x0 : x0 + size[0]]
        box = np.s_[
            (top := max(top - 4, 0)) : top + height + 8, (left := max(left - 4, 0)) : left + width + 8
        ]
        matrix = np.array(
            [
                [scale, 0, self._place.real - x0 - scale * (x - left)],
                [0, scale, self._place.imag - y0 - scale * (y - top)],
            ]
        )
        lean = self._sway[0] @ np.sin(self._sway[1] * self._count)
        matrix[0, 1:] += -lean * scale, lean * (h - y0 - matrix[1, 2])
        colours = np.array(self._frames[self._index][box])
        if self._pattern < 1:
            plain = np.full_like(colours, cv2.mean(colours, mask[box])[:3]) * self._brightness
            share = np.interp(np.arange(len(colours)), (0.2 * height, 0.3 * height), (1, self._pattern))
            colours = (plain + share[:, None, None] * (colours - plain)).astype(np.uint8)
        source = cv2.merge([colours, cv2.erode(mask[box], np.ones((2, 2), np.uint8))])
        source = cv2.blur(source, (round(1 / scale),) * 2) if scale < 0.6 else source
        sprite = cv2.warpAffine(source, matrix, size)
        alpha, frame, labels = cv2.extractChannel(sprite, 3), frame.copy(), labels.copy()
        if self._shadow:
            _, top, _, height = cv2.boundingRect(alpha)
            feet, (slant, length) = top + height, self._slant
            cast = cv2.warpAffine(
                alpha, np.array([[1, slant, -slant * feet], [0, length, feet * (1 - length)]]), size
            )
            shade = cv2.convertScaleAbs(cv2.blur(cast, (3, 3)), alpha=-self._shadow, beta=255)
            frame[part] = cv2.multiply(frame[part], cv2.merge([shade] * 3), scale=1 / 255)
        share = alpha * np.float32(self._opacity / 255)
        frame[part] = cv2.blendLinear(cv2.cvtColor(sprite, cv2.COLOR_BGRA2BGR), frame[part], share, 1 - share)
        moving, scored = cv2.split(labels[part])
        scored = scored if moved else scored - np.minimum(scored, alpha)
        labels[part] = cv2.merge([np.minimum(np.maximum(moving, alpha), scored), scored])
        return frame, labels

    def shrink(self, rng: np.random.Generator, area: float, speed: float, opacity: float) -> None:
        """Make it one of a distant crowd, which is in view and moves from the start."""
        h, w = self._shape
        self._area, self._opacity = area * h * w * rng.uniform(0.5, 2), opacity * rng.uniform(0.6, 1)
        self._step = speed * rng.uniform(0.5, 1.5) * np.exp(1j * rng.uniform(0, 2 * np.pi))
        self._place, self._start = complex(*rng.uniform(0.05, 0.95, 2) * (w, h)), 0
        self._shadow *= opacity == 1

    def seat(self, rng: np.random.Generator) -> None:
        """Make it someone at a webcam, who is there from the start, sways, and may wear plain clothes."""
        h, w = self._shape
        self._area, self._largest = rng.uniform(0.15, 0.5) * h * w, 6.0
        self._place, self._step = complex(rng.uniform(0.35, 0.65) * w, rng.uniform(0.65, 0.9) * h), 0j
        self._start, self._shadow, self._opacity, self._rigid = 0, 0.0, 1.0, True
        self._pattern, self._brightness = rng.choice([0.05, 0.2, 0.9]), rng.uniform(0.2, 1)
        self._sway = np.array(
            [np.exp(rng.uniform(-5.3, -3.5)) * np.array([1, 0.4]), rng.uniform(0.04, 0.25, 2)]
        )

    def lead(self, rng: np.random.Generator) -> None:
        """Make it a road user who goes our way: about as tall as the camera is high, so under the horizon."""
        h, w = self._shape
        side = np.exp(rng.uniform(np.log(0.07), np.log(0.3))) * h
        self._area, self._start, self._opacity = side**2, 0, 1.0
        self._place = complex(w / 2 + rng.normal(0, 1.5) * side, _HORIZON * h + rng.uniform(0.3, 0.8) * side)
        self._step = complex(rng.normal(0, 0.01) * side)
        self._growth = rng.choice([0, rng.uniform(-0.03, 0.02)])

    def turn(self, swing: complex) -> None:
        """Move it in perspective, while the camera's turn moves the distant scenery by `swing` pixels."""
        h, w = self._shape
        self._place += swing + self._growth * (self._place - complex(w / 2, _HORIZON * h))
        self._scale *= 1 + self._growth

    def _advance(self) -> None:
        h, w = self._shape
        self._place += self._step
        reach = self._area**0.5
        if (self._place.real - w / 2) * np.sign(self._step.real) > w / 2 + reach:
            self._step = -self._step.conjugate()
        if (self._place.imag - h / 2) * np.sign(self._step.imag) > 0.4 * h:
            self._step = self._step.conjugate()
        if not self._rigid:
            self._turn *= 1 if 0 < self._index + self._turn < len(self._frames) - 1 else -1
            self._index += self._turn
