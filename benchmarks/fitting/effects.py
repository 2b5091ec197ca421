"""Changes to footage that leave its truth as it was. Each takes the random generator and the shape (h, w)."""

import math
from collections.abc import Callable

import cv2
import numpy as np

Effect = Callable[[np.ndarray, float], np.ndarray]
"""From a uint8 BGR frame and its time to another frame."""


def grey(rng: np.random.Generator, shape: tuple[int, int]) -> Effect:
    mix = np.tile(rng.dirichlet((2, 4, 3)), (3, 1))
    return lambda frame, _: cv2.transform(frame, mix)


def dim(rng: np.random.Generator, shape: tuple[int, int]) -> Effect:
    """Night or fog: less contrast, and a sensor's noise."""
    gain = np.exp(rng.uniform(np.log(0.07), np.log(0.7)))
    return noise(rng, shape, gain, rng.choice([0, 190 * (1 - gain)]))


def ripple(rng: np.random.Generator, shape: tuple[int, int]) -> Effect:
    """Water or leaves: a part of the picture sways, and may glitter."""
    h, w = shape
    grid = np.dstack(np.meshgrid(np.arange(w), np.arange(h))).astype(np.float32)
    patch = np.clip(3 * cv2.resize(rng.normal(0, 1, (3, rng.choice([1, 4]))), (w, h)), 0, 1).astype(
        np.float32
    )
    cell = np.exp(rng.uniform(np.log(3), np.log(40))) * np.array([1, rng.uniform(1, 4)])
    waves = rng.normal(0, 1, (4, round(h / cell[0]) + 2, round(w / cell[1]) + 2, 3)).astype(np.float32)
    waves *= np.float32([*[rng.uniform(0.3, 2)] * 2, rng.choice([0, rng.uniform(0.02, 0.15)])])
    rates = np.exp(rng.uniform(np.log(2), np.log(25))) * rng.uniform(0.6, 1.4, 4)

    def apply(frame: np.ndarray, time: float) -> np.ndarray:
        field = np.tensordot(np.sin(rates * time + np.arange(4)).astype(np.float32), waves, 1)
        u, v, glitter = (cv2.resize(part, (w, h)) * patch for part in cv2.split(field))
        swayed = cv2.remap(frame, grid + cv2.merge([u, v]), None, cv2.INTER_LINEAR, None, cv2.BORDER_REFLECT)
        return cv2.multiply(swayed, cv2.merge([1 + glitter] * 3), dtype=cv2.CV_8U)

    return apply


def current(rng: np.random.Generator, shape: tuple[int, int]) -> Effect:
    """Flowing water: below some row, layers of wavelets drift over the picture, and fade in turn."""
    h, w = shape
    cell = np.exp(rng.uniform(np.log(1.5), np.log(10))) * np.array([1, rng.uniform(1.5, 8)])
    layers = rng.standard_normal((3, round(h / cell[0]) + 2, round(w / cell[1]) + 2), np.float32)
    layers = [cv2.resize(layer, (w, h), interpolation=cv2.INTER_CUBIC) for layer in layers]
    drift = rng.normal(0, (20, 6)) + rng.normal(0, 2, (3, 2))
    depth = np.clip((np.arange(h)[:, None] / h - rng.uniform(0.2, 0.75)) * 20, 0, 1) * rng.uniform(0.03, 0.25)
    rate = np.exp(rng.uniform(np.log(0.7), np.log(8)))

    def apply(frame: np.ndarray, time: float) -> np.ndarray:
        waves = np.zeros(shape, np.float32)
        for turn, (layer, (u, v)) in enumerate(zip(layers, drift * time, strict=True)):
            moved = cv2.warpAffine(
                layer, np.array([[1, 0, u], [0, 1, v]]), (w, h), borderMode=cv2.BORDER_WRAP
            )
            waves += moved * np.float32(math.sin(rate * time + turn * math.pi / 3))
        return cv2.multiply(frame, cv2.merge([1 + waves * depth.astype(np.float32)] * 3), dtype=cv2.CV_8U)

    return apply


def cloud(rng: np.random.Generator, shape: tuple[int, int]) -> Effect:
    """The sun goes in and comes out, which changes the bright parts most."""
    depth, rate, phase = rng.uniform(0.15, 0.55), rng.uniform(0.5, 3), rng.uniform(0, 7)
    levels, knee, tint = (
        np.arange(256.0)[:, None, None],
        rng.uniform(0, 140),
        rng.uniform((0.6, 0.9, 1), 1.0001),
    )

    def apply(frame: np.ndarray, time: float) -> np.ndarray:
        shade = depth * np.clip(0.5 + 2 * math.sin(rate * time + phase), 0, 1) * tint
        return cv2.LUT(frame, np.rint(levels - shade * np.maximum(levels - knee, 0)).astype(np.uint8))

    return apply


def noise(rng: np.random.Generator, shape: tuple[int, int], gain: float = 1, offset: float = 0) -> Effect:
    """A sensor's noise, after a change of contrast."""
    grains = rng.standard_normal((2 * shape[0], shape[1], 3), np.float32) * np.float32(rng.uniform(0.3, 3))
    grains = cv2.GaussianBlur(grains, (0, 0), 0.6) + np.float32(offset)

    def apply(frame: np.ndarray, _: float) -> np.ndarray:
        top = rng.integers(shape[0])
        return cv2.addWeighted(frame, gain, grains[top : top + shape[0]], 1, 0, dtype=cv2.CV_8U)

    return apply


def bands(rng: np.random.Generator, shape: tuple[int, int]) -> Effect:
    """Mains flicker under a rolling shutter, or a pulsing exposure."""
    depth, cycles, hertz = rng.uniform(0.04, 0.25), rng.choice([0, *rng.uniform(1, 6, 3)]), rng.uniform(-4, 4)
    rows = np.linspace(0, cycles, shape[0])[:, None]
    return lambda frame, time: _lit(frame, 1 + depth * np.sin(2 * np.pi * (rows + hertz * time)))


def pool(rng: np.random.Generator, shape: tuple[int, int]) -> Effect:
    """A soft pool of light, or a cloud's shadow, that crosses the picture."""
    y, x = np.mgrid[0 : 1 : shape[0] // 4 * 1j, 0 : 1 : shape[1] // 4 * 1j]
    strength = rng.choice([rng.uniform(0.5, 4), -rng.uniform(0.2, 0.55)], p=(0.65, 0.35))
    width, height, power = rng.uniform(0.08, 0.35), rng.uniform(0.06, 0.3), rng.uniform(1, 2.5)
    row, speed, start = rng.uniform(0.3, 0.9), rng.uniform(0.1, 0.7), rng.uniform(0, 0.6)
    colour, glare = rng.uniform((0.6, 0.85, 1), 1.0001), max(strength, 0) * rng.choice([0, 25])

    def apply(frame: np.ndarray, time: float) -> np.ndarray:
        column = (start + speed * time) % 2 - 0.5
        light = (
            np.exp(-((((x - column) / width) ** 2 + ((y - row) / height) ** 2) ** power))[..., None] * colour
        )
        haze = cv2.resize((glare * light).astype(np.uint8), shape[::-1])
        return cv2.add(_lit(frame, 1 + strength * light), haze)

    return apply


def rain(rng: np.random.Generator, shape: tuple[int, int]) -> Effect:
    """Streaks or flakes, each in one frame only."""
    count, length, slant = rng.integers(3, 60), rng.uniform(0.01, 0.25) * shape[0], rng.normal(0, 0.3)
    width = rng.uniform(0, 2.5)

    def apply(frame: np.ndarray, _: float) -> np.ndarray:
        streaks = np.zeros_like(frame)
        for x, y, size, level in rng.uniform((0, 0, 0.4, 40), (shape[1], shape[0], 1.3, 220), (count, 4)):
            end = round(x + slant * length * size), round(y + length * size)
            cv2.line(streaks, (round(x), round(y)), end, (level,) * 3, 1 + int(width * size), cv2.LINE_AA)
        return cv2.add(frame, cv2.blur(streaks, (2, 2)))

    return apply


def caption(rng: np.random.Generator, shape: tuple[int, int]) -> Effect:
    """A camera's clock."""
    place = round(rng.uniform(0.01, 0.5) * shape[1]), round(rng.choice([0.07, 0.96]) * shape[0])
    scale, start = shape[0] * rng.uniform(0.0012, 0.002), rng.uniform(0, 50)

    def apply(frame: np.ndarray, time: float) -> np.ndarray:
        text, frame = f"2027-03-09 21:40:{math.floor(start + time) % 60:02}", frame.copy()
        for level, thickness in ((0, 2), (255, 1)):
            cv2.putText(
                frame, text, place, cv2.FONT_HERSHEY_SIMPLEX, scale, (level,) * 3, thickness, cv2.LINE_AA
            )
        return frame

    return apply


def watermark(rng: np.random.Generator, shape: tuple[int, int]) -> Effect:
    """A word that lets the picture show through, anywhere on it."""
    mark, scale = np.zeros((*shape, 3), np.uint8), shape[0] * rng.uniform(0.002, 0.006)
    word = "".join(rng.choice(list("abegkmorstwy"), rng.integers(3, 11)))
    place = round(rng.uniform(0.05, 0.5) * shape[1]), round(rng.uniform(0.2, 0.9) * shape[0])
    colour = (255 * rng.uniform(0.2, 1),) * 3
    cv2.putText(mark, word, place, cv2.FONT_HERSHEY_DUPLEX, scale, colour, round(1 + 2 * scale), cv2.LINE_AA)
    return lambda frame, _: cv2.add(cv2.multiply(frame, 255 - mark, scale=1 / 255), mark)


def _lit(frame: np.ndarray, gains: np.ndarray) -> np.ndarray:
    """The frame times coarse (R, C) or (R, C, 3) gains."""
    gains = np.broadcast_to(np.atleast_3d(gains), (*gains.shape[:2], 3)).astype(np.float32)
    return cv2.multiply(frame, cv2.resize(gains, frame.shape[1::-1]), dtype=cv2.CV_8U)


CHANCES = {
    dim: (0.15, 0.15),
    cloud: (0.14, 0.02),
    pool: (0.17, 0.02),
    bands: (0.08, 0.03),
    caption: (0.06, 0.08),
    watermark: (0.0, 0.05),
    rain: (0.08, 0.02),
    grey: (0.25, 0.25),
}
"""Each effect's chance in a take from a fixed camera, and from a moving one. They apply in this order."""
