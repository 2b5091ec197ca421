"""Labelled clips made small and kept on disk, and the folds that they fall into."""

import re
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np

from streamseg.evaluation import camvid, cdnet, davis
from streamseg.evaluation.clips import Annotation, Clip
from streamseg.frames.picture import Picture

SETS = {
    "davis": 1.2,
    "fixed": 0.8,
    "moving": 1.5,
    "drive": 1.2,
    "parallax": 1.5,
    "still": 1.5,
    "followed": 1.2,
}
SETS["camvid"] = 1.5
"""The weight of one clip of each set."""
_STORED_SIZE = 320
"""A little above the working size, so that a take can be cropped."""
_SAME_SCENE = (
    (
        *(
            "still/kitchen",
            "parallax/kitchen",
            "davis/bear",
            "davis/car-turn",
            "davis/hike",
            "fixed/lighting",
        ),
        *("cases/dark-bear", "cases/fast-car", "cases/headlights", "cases/rain-ir"),
    ),
    ("still/street", "parallax/street", "davis/lucia", "davis/stroller"),
    ("davis/mallard",),
    ("drive/kitti-0002", "drive/kt3d-011"),
    ("followed/uav-boat", "followed/uav-wakeboard"),
    ("fixed/highway", "cases/one-fps"),
    ("fixed/corridor", "cases/led-bands", "cases/tiff-stack"),
)
"""How the names begin of clips that share a place or a subject. So do names that differ in a last -1, -2."""


@dataclass(frozen=True)
class Footage:
    """One clip. `labels` is uint8 (n, h, w, 2): of 255, each pixel's moving share and its scored share."""

    name: str
    fps: float
    stem: Path

    @property
    def group(self) -> str:
        return self.name.split("/")[0]

    @property
    def frames(self) -> np.ndarray:
        return np.load(f"{self.stem}.frames.npy", mmap_mode="r")

    @property
    def labels(self) -> np.ndarray:
        return np.load(f"{self.stem}.labels.npy", mmap_mode="r")


def find_clips(data: Path) -> list[tuple[str, Clip]]:
    """Each clip of the sets present, as SET/CLIP."""
    finders = {"davis": davis.find_clips, "camvid": camvid.find_clips}
    present = [name for name in SETS if (data / name).is_dir()]
    return [
        (name if name == "camvid" else f"{name}/{clip.name}", clip)
        for name in present
        for clip in finders.get(name, cdnet.find_clips)(data / name)
    ]


def store(job: tuple[str, Clip, Path]) -> Footage:
    """Shrink a clip into the folder, unless it is there."""
    name, clip, folder = job
    footage = Footage(name, clip.fps, folder / name.replace("/", "."))
    if not Path(f"{footage.stem}.labels.npy").exists():
        frames, labels = [], []
        for index, (number, frame, _) in enumerate(clip.frames()):
            frames.append(Picture.from_frame(frame, _STORED_SIZE).bgr)
            full = _labels(clip.annotation(index, number, frame.shape[:2]), frame.shape[:2])
            labels.append(cv2.resize(full, frames[-1].shape[1::-1], interpolation=cv2.INTER_AREA))
        np.save(f"{footage.stem}.frames.npy", frames)
        np.save(f"{footage.stem}.labels.npy", labels)
    return footage


def scene_of(name: str) -> str:
    """A name that all clips of one scene share."""
    shared = (names[0] for names in _SAME_SCENE if name.startswith(names))
    return next(shared, re.sub(r"-\d$", "", name))


def deal(names: list[str], folds: int) -> dict[str, int]:
    """Each clip's fold. A scene goes, largest first, to the fold with the fewest clips of its sets."""
    scenes: dict[str, list[str]] = {}
    for name in sorted(names):
        scenes.setdefault(scene_of(name), []).append(name)
    dealt: dict[str, int] = {}
    for members in sorted(scenes.values(), key=len, reverse=True):
        groups = tuple(name.split("/")[0] for name in members)
        taken = [fold for name, fold in dealt.items() if name.startswith(groups)]
        dealt |= dict.fromkeys(members, min(range(folds), key=taken.count))
    return dealt


def cases(folds: dict[str, int]) -> dict[str, int]:
    """The folds of the cases that were made from one of these clips."""
    return {
        name: folds[names[0]]
        for names in _SAME_SCENE
        for name in names
        if name.startswith("cases/") and names[0] in folds
    }


def _labels(annotation: Annotation, shape: tuple[int, int]) -> np.ndarray:
    moving, scored = np.zeros((2, *shape), np.uint8)
    if annotation.truth is not None:
        moving, scored = (part * np.uint8(255) for part in annotation.truth)
        if annotation.truth.scored.mean() < 0.02:  # Single labelled pixels stand for their neighbours.
            moving, scored = (cv2.dilate(part, np.ones((5, 5), np.uint8)) for part in (moving, scored))
    elif annotation.boxes:
        # A box's middle is its target, and what is around it is not. Other movers have no box, so the
        # rest counts for little.
        scored[:] = 40
        for size, value, weight in ((2.5, 0, 160), (1.5, 0, 0), (0.55, 255, 255)):
            for box in annotation.boxes:
                x0, y0, x1, y1 = box.corners
                ellipse = ((x0 + x1) / 2, (y0 + y1) / 2), ((x1 - x0) * size, (y1 - y0) * size), 0
                cv2.ellipse(moving, ellipse, value, -1)
                cv2.ellipse(scored, ellipse, weight, -1)
    return np.dstack([moving, scored])
