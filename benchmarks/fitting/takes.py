"""A take is a stretch of a clip, or a generated scene, changed at random."""

import math
from collections.abc import Callable, Iterator, Sequence

import cv2
import numpy as np

from streamseg.scene import Camera, Scene, Thing
from streamseg.scene.camera import FOCAL, HORIZON, WALL_DEPTH

from . import effects
from .cutouts import Cutout
from .footage import Footage

Shot = tuple[np.ndarray, np.ndarray, float]
"""A frame, its labels as in Footage, and its time."""
_FRAMES = {True: 110, False: 40}
"""The length of a take from a fixed camera, whose background model must mature, and from a moving one."""
_LONG = {"fixed": 0.7, "still": 0.35}
"""The share of a set's takes that have the greater length. A false region may take that long to grow."""
_CROWD_FRAMES, _SEATED_FRAMES = 40, 50
_SHAPES = ("ball", "box", "bus", "balloon", "person")
_TEXTURES = (None, None, "astronaut", "suit", "cat", "coffee", "rocket", "tissue", "brick", "gravel")


def filmed(rng: np.random.Generator, footage: Footage, donors: Sequence[Footage]) -> Iterator[Shot]:
    """A take of a clip: mirrored, reversed, slower, cropped, panned or with the `donors`' subjects in it."""
    frames, labels = footage.frames, footage.labels
    fixed, group = footage.group == "fixed", footage.group
    panned = fixed and rng.random() < 0.18
    fixed &= not panned
    stride = int(rng.choice([1, 2, 3], p=(0.65, 0.28, 0.07))) if footage.fps > 20 and len(frames) > 45 else 1
    stride = int(rng.integers(5, 30)) if fixed and len(frames) > 250 and rng.random() < 0.25 else stride
    stride *= -1 if rng.random() < (0.1 if footage.fps < 16 else 0.3) else 1
    labelled = labels[:, ::4, ::4, 1].any(axis=(1, 2))
    indices = np.arange(rng.choice(np.flatnonzero(labelled)) % abs(stride), len(frames), abs(stride))[
        :: np.sign(stride)
    ]
    scored = np.flatnonzero(labelled[indices])
    length = _FRAMES[rng.random() < _LONG.get(group, 0) * (not panned)]
    first = int(rng.integers(max(scored[0] - length // 3, 0), max(scored[-1] - length, scored[0] - 5, 0) + 1))
    indices = indices[first : scored[-1] + 1][:length]
    h, w = shape = frames.shape[1:3]
    window = _window(rng, shape, labels[indices[len(indices) // 2], ..., 0], panned, group)
    pasted = rng.random() < {"fixed": 0.3, "still": 0.25, "davis": 0.12, "followed": 0.5}.get(group, 0)
    cutouts = _cutouts(rng, donors, shape, pasted * rng.integers(1, 3), fixed=fixed, steps=abs(stride))
    water = _water(rng, shape, 0.15 * (group in ("davis", "moving", "fixed")))

    def shots() -> Iterator[Shot]:
        for count, index in enumerate(indices):
            frame, label = np.array(frames[index]), np.array(labels[index])
            if window is not None:
                frame, label = (_seen_through(window(count), image, (w, h)) for image in (frame, label))
            time = count * abs(stride) / footage.fps
            if water:
                subject = cv2.dilate(label[..., 0], np.ones((5, 5), np.uint8))
                frame = cv2.copyTo(frame, subject, water(frame, time))
            for cutout in cutouts:
                frame, label = cutout.paste(frame, label)
            yield frame, label, time

    seen = _unsteady(rng, shots(), shape, 0.18 * fixed)
    return _retouched(rng, seen, shape, fixed=fixed, slow=abs(stride) > footage.fps / 5)


def frozen(rng: np.random.Generator, footage: Footage, donors: Sequence[Footage]) -> Iterator[Shot]:
    """One picture of a clip as a fixed camera's view, through which the `donors`' subjects move."""
    picture = np.array(footage.frames[rng.integers(len(footage.frames))])
    shape = picture.shape[:2]
    empty = _nothing_moves(shape)
    fps = rng.choice([1, 4, 12, 25], p=(0.15, 0.1, 0.3, 0.45))
    cutouts = _cutouts(rng, donors, shape, rng.integers(0, 4), fixed=True, steps=max(round(15 / fps), 1))
    water, noise = _water(rng, shape, 0.6), effects.noise(rng, shape)

    def shots() -> Iterator[Shot]:
        for count in range(min(25 + 5 * fps, rng.choice([40, 100]))):
            frame, label = water(picture, count / fps) if water else picture, empty
            for cutout in cutouts:
                frame, label = cutout.paste(frame, label)
            yield noise(frame, 0), label, count / fps

    return _retouched(rng, _unsteady(rng, shots(), shape, 0.45 * (fps > 5)), shape, fixed=True, slow=fps < 5)


def crowded(rng: np.random.Generator, footage: Footage, donors: Sequence[Footage]) -> Iterator[Shot]:
    """One picture of a clip as a fixed camera's view of many small things, which may be slow and faint."""
    picture = np.array(footage.frames[rng.integers(len(footage.frames))])
    shape = picture.shape[:2]
    cutouts, noise = (
        _cutouts(rng, donors, shape, rng.integers(1, 12), fixed=True, steps=1),
        effects.noise(rng, shape),
    )
    area, speed = np.exp(rng.uniform(np.log((1.5e-4, 0.12)), np.log((4e-3, 2.5))))
    opacity = rng.choice([1, 1, rng.uniform(0.2, 0.7)])
    for cutout in cutouts:
        cutout.shrink(rng, area, speed, opacity)
    haze = rng.choice([1, 1, rng.uniform(0.15, 0.6)])

    def shots() -> Iterator[Shot]:
        for count in range(_CROWD_FRAMES):
            frame, label = picture, _nothing_moves(shape)
            for cutout in cutouts:
                frame, label = cutout.paste(frame, label)
            frame = noise(cv2.convertScaleAbs(frame, alpha=haze, beta=170 * (1 - haze)), 0)
            yield cv2.imdecode(cv2.imencode(".jpg", frame)[1], cv2.IMREAD_COLOR), label, count / 25

    return shots()


def seated(rng: np.random.Generator, footage: Footage, donors: Sequence[Footage]) -> Iterator[Shot]:
    """One picture of a clip as the room behind someone at a webcam. The first frames are not scored."""
    picture = np.array(footage.frames[rng.integers(len(footage.frames))])
    shape = picture.shape[:2]
    cutouts, noise = _cutouts(rng, donors, shape, 1, fixed=True, steps=1), effects.noise(rng, shape)
    for cutout in cutouts:
        cutout.seat(rng)

    def shots() -> Iterator[Shot]:
        for count in range(_SEATED_FRAMES):
            frame, label = picture, _nothing_moves(shape)
            for cutout in cutouts:
                frame, label = cutout.paste(frame, label)
            yield noise(frame, 0), label * (count > _SEATED_FRAMES // 5), count / 20

    return _unsteady(rng, shots(), shape, 0.2)


def convoy(rng: np.random.Generator, footage: Footage, donors: Sequence[Footage]) -> Iterator[Shot]:
    """A drive in which the `donors`' subjects go ahead at about the camera's speed."""
    frames, labels = footage.frames, footage.labels
    h, w = shape = frames.shape[1:3]
    first = rng.integers(max(len(frames) - _FRAMES[False], 0) + 1)
    cutouts = _cutouts(rng, donors, shape, rng.integers(1, 3), fixed=False, steps=1)
    for cutout in cutouts:
        cutout.lead(rng)
    grey = effects.grey(rng, shape)  # Or colour would give them away on a grey drive.

    def shots() -> Iterator[Shot]:
        before = None
        for index in range(first, min(first + _FRAMES[False], len(frames))):
            frame, pasted = np.array(frames[index]), _nothing_moves(shape)
            distance = frame[h // 4 : h // 2, 2 * w // 5 : 3 * w // 5, 1].astype(np.float32)
            swing = 0j if before is None else complex(*cv2.phaseCorrelate(before, distance)[0])
            before = distance
            for cutout in cutouts:
                cutout.turn(swing)
                frame, pasted = cutout.paste(frame, pasted)
            # Some drives label single points, so the subjects' surroundings are scored too.
            pasted[..., 1] = cv2.dilate(pasted[..., 0], np.ones((21, 21), np.uint8))
            yield grey(frame, 0), np.maximum(labels[index], pasted), index / footage.fps

    return _retouched(rng, shots(), shape, fixed=False)


def _water(rng: np.random.Generator, shape: tuple[int, int], chance: float) -> effects.Effect | None:
    return (effects.ripple, effects.current)[rng.integers(2)](rng, shape) if rng.random() < chance else None


def _nothing_moves(shape: tuple[int, int]) -> np.ndarray:
    return np.dstack([np.zeros(shape, np.uint8), np.full(shape, 255, np.uint8)])


def _cutouts(
    rng: np.random.Generator,
    donors: Sequence[Footage],
    shape: tuple[int, int],
    count: int,
    *,
    fixed: bool,
    steps: int,
) -> list[Cutout]:
    chosen = rng.integers(len(donors), size=int(count)) if donors else []
    return [Cutout(rng, donors[index], shape, fixed=fixed, steps=steps) for index in chosen]


def generated(rng: np.random.Generator) -> Iterator[Shot]:
    """A take of a generated scene, with a camera and things drawn at random."""
    if rng.random() < 0.4:
        return passing(rng)
    fixed = rng.random() < 0.5
    motions = {"pan": 0.12, "forward": 0.4, "zoom": 0.15, "roll": 8.0, "shake": 0.008}
    drawn = {name: rng.normal(0, size) * (rng.random() < 0.4) for name, size in motions.items()}
    camera = Camera() if fixed else Camera(parallax=rng.random() < 0.55, **drawn)
    things = [_thing(rng, fixed) for _ in range(rng.integers(0, 4))]
    if fixed and rng.random() < 0.25:
        things = [_thing(rng, False, largest=0.07) for _ in range(rng.integers(10, 80))]
    fps = rng.choice([10, 30, 30, 30, 60])
    seconds = min(_FRAMES[fixed] * 0.7 / fps, 4)
    scene = Scene(
        (426, 240), fps=fps, duration=seconds, seed=int(rng.integers(10, 14)), camera=camera, things=things
    )
    return _retouched(rng, _labelled(scene), (240, 426), fixed=fixed)


def passing(rng: np.random.Generator) -> Iterator[Shot]:
    """The camera travels sideways past traffic, and may turn to keep some depth in view."""
    pan = np.exp(rng.uniform(np.log(0.008), np.log(0.06))) * rng.choice([-1, 1])
    camera = Camera(pan=pan, forward=rng.normal(0, 0.1), shake=rng.uniform(0, 0.004))
    depth = FOCAL / (rng.uniform(0.7, 1.2) - HORIZON)
    things = [_traffic(rng, pan) for _ in range(rng.integers(3))]
    scene = Scene((640, 240), duration=1.3, seed=int(rng.integers(10, 14)), camera=camera, things=things)
    turn = -640 * pan * WALL_DEPTH / depth * rng.choice([0, 0.6, 1])

    def shots() -> Iterator[Shot]:
        for frame, labels, time in _labelled(scene):
            window = np.array([[1, 0, np.clip(107 + turn * (time - 0.65), 0, 213)], [0, 1, 0]])
            yield _seen_through(window, frame, (426, 240)), _seen_through(window, labels, (426, 240)), time

    return _retouched(rng, shots(), (240, 426), fixed=False)


def _traffic(rng: np.random.Generator, pan: float) -> Thing:
    """A thing that moves along the ground, mostly as a nearer still thing would slide."""
    size, speed = rng.uniform(0.1, 0.35), rng.uniform(0.05, 0.2) * np.sign(pan) * rng.choice([-1, -1, 1])
    at = rng.uniform(0.35, 0.65) - speed / 2, rng.uniform(0.62, 0.85) - size / 2
    return Thing(
        str(rng.choice(_SHAPES)), size, at, (speed, 0), texture=_TEXTURES[rng.integers(len(_TEXTURES))]
    )


def _labelled(scene: Scene) -> Iterator[Shot]:
    """A thing that has not yet moved is not scored."""
    for shot in scene:
        waiting = [label for label, thing in enumerate(scene.things, 1) if shot.timestamp <= thing.start]
        scored = ~np.isin(shot.labels, waiting)
        yield shot.frame, np.dstack([shot.mask & scored, scored]) * np.uint8(255), shot.timestamp


def _seen_through(window: np.ndarray, image: np.ndarray, size: tuple[int, int]) -> np.ndarray:
    return cv2.warpAffine(image, window, size, None, cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP)


def _thing(rng: np.random.Generator, fixed: bool, largest: float = 0.5) -> Thing:
    start = rng.uniform(0.3, 1.2) * (rng.random() < 0.25)
    stop = start + rng.uniform(0.7, 1.5) if rng.random() < 0.3 else math.inf
    if fixed and rng.random() < 0.15:  # Someone who fidgets close to a webcam.
        reach, hertz = rng.uniform(0.005, 0.06), rng.uniform(1.5, 4)

        def sway(time: float) -> tuple[float, float]:
            return reach * math.sin(hertz * time), reach / 4 * math.sin(1.4 * hertz * time)

        return Thing(
            "person",
            rng.uniform(0.8, 1.1),
            (rng.uniform(0.4, 0.6), 0.58),
            path=sway,
            stop=stop,
            aspect=rng.uniform(0.8, 1.5),
        )
    velocity = np.exp(
        rng.uniform(np.log(0.02), np.log(0.45))
        + 1j * (rng.choice([0, np.pi]) + rng.normal(0, 0.5) * rng.integers(2))
    )
    return Thing(
        str(rng.choice(_SHAPES)),
        np.exp(rng.uniform(np.log(0.015), np.log(largest))),
        tuple(rng.uniform((0.1, 0.25), (0.9, 0.85))),
        (velocity.real, velocity.imag),
        start=start,
        stop=stop,
        texture=_TEXTURES[rng.integers(len(_TEXTURES))],
    )


def _window(
    rng: np.random.Generator, shape: tuple[int, int], subject: np.ndarray, panned: bool, group: str
) -> Callable[[int], np.ndarray] | None:
    """A function from a frame's count to the 2x3 map into the clip, or None for the whole picture."""
    if not panned and rng.random() > 0.3 * (group in ("davis", "still", "moving")):
        return None
    h, w = shape
    share = rng.uniform(0.6, 0.85) if panned else rng.uniform(0.45, 0.9)
    room = np.array([w - 1, h - 1]) * (1 - share)
    rows, columns = np.nonzero(subject > 127)
    middle = np.array([columns.mean() / w, rows.mean() / h]) if len(rows) else rng.random(2)
    corner = np.clip((middle - share / 2) * (w, h) + rng.normal(0, 8, 2), 0, room)
    rates, phases = rng.uniform(0.01, 0.1, 2) * (1, 0.5), rng.uniform(0, 7, 2)
    shake = rng.choice([0, 1.5]) * rng.normal(0, 1, (max(_FRAMES.values()), 2))

    def window(count: int) -> np.ndarray:
        at = (
            np.clip(room * (0.5 + 0.45 * np.sin(rates * count + phases)) + shake[count], 0, room)
            if panned
            else corner
        )
        return np.array([[share, 0, at[0]], [0, share, at[1]]])

    return window


def _unsteady(
    rng: np.random.Generator, shots: Iterator[Shot], shape: tuple[int, int], chance: float
) -> Iterator[Shot]:
    """By that chance, the view of a fixed camera that shakes on its mount, and may zoom."""
    if rng.random() >= chance:
        yield from shots
        return
    (h, w), offset = shape, np.zeros(2)
    shake, zoom = np.exp(rng.uniform(np.log(0.1), np.log(3))), rng.choice([0, rng.uniform(0.01, 0.08)])
    for frame, labels, time in shots:
        offset = 0.6 * offset + rng.normal(0, shake, 2)
        share = 0.88 - 0.2 * math.sin(4 * zoom * time) ** 2
        window = np.column_stack([share * np.eye(2), np.array([w, h]) * (1 - share) / 2 + offset])
        yield _seen_through(window, frame, (w, h)), _seen_through(window, labels, (w, h)), time


def _retouched(
    rng: np.random.Generator,
    shots: Iterator[Shot],
    shape: tuple[int, int],
    *,
    fixed: bool,
    slow: bool = False,
) -> Iterator[Shot]:
    """A `slow` take has no rain, which only its brevity tells from a thing."""
    drawn = [effect for effect, chances in effects.CHANCES.items() if rng.random() < chances[not fixed]]
    chosen = [effect(rng, shape) for effect in drawn if not (slow and effect is effects.rain)]
    mirrored, tempo = rng.random() < 0.5, np.exp(rng.normal(0, 0.15))
    for frame, labels, time in shots:
        for effect in chosen:
            frame = effect(frame, time)
        if mirrored:
            frame, labels = cv2.flip(frame, 1), cv2.flip(labels, 1)
        yield frame, labels, time * tempo
