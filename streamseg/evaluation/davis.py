"""The DAVIS 2016 layout and protocol (Perazzi et al., CVPR 2016)."""

from collections.abc import Sequence
from pathlib import Path, PurePosixPath

import numpy as np

from ..errors import SourceError
from .clips import Annotation, Clip, choose, numbered
from .measures import boundary_f, jaccard, statistics
from .methods import AnyResult, Method, annotated_results
from .stability import describe, instability
from .tallies import score
from .text import read_text

FPS = 24.0

# The benchmark leaves these out of T, because occlusion and articulation truly deform their outlines.
_WITHOUT_T = frozenset({
    "bmx-bumps", "bmx-trees", "breakdance", "breakdance-flare", "dance-twirl", "dog", "dog-agility",
    "drift-chicane", "goat", "horsejump-high", "horsejump-low", "libby", "lucia", "mallard-fly",
    "motocross-jump", "motorbike", "paragliding", "parkour", "rollerblade", "scooter-gray", "soccerball",
    "swing", "tennis",
})  # fmt: skip


def find_clips(root: Path, wanted: Sequence[str] = (), *, split: str | None = None) -> list[Clip]:
    """The annotated sequences under `root` in name order: all, those wanted, or those of an image set."""
    annotations = root / "Annotations" / "480p"
    names = sorted(folder.name for folder in annotations.glob("[!.]*") if folder.is_dir())
    if not names:
        raise SourceError(f"{root} is not in the DAVIS layout: it has no Annotations/480p/SEQUENCE folders")
    if split is not None:
        names = choose(names, _image_set(root, split))
    return [_clip(root, name) for name in choose(names, wanted)]


def _image_set(root: Path, split: str) -> list[str]:
    # The 2016 archive lists each frame's two paths; later ones list names, in a folder for each year.
    for folder in ("480p", "2016"):
        path = root / "ImageSets" / folder / f"{split}.txt"
        if path.is_file() and (words := read_text(path).split()):
            return sorted({PurePosixPath(word).parent.name or word for word in words})
    raise SourceError(f"{root} has no list of sequences at ImageSets/480p/{split}.txt")


def _clip(root: Path, name: str) -> Clip:
    pictures, labels = (numbered(root / kind / "480p" / name) for kind in ("JPEGImages", "Annotations"))
    scored = list(pictures)[1:-1]
    if not scored:
        raise SourceError(f"{name} has too few frames: the first and last are not scored")
    for number in scored:
        if number not in labels:
            raise SourceError(f"{name} has no annotation for frame {number}")
    return Clip(name, FPS, pictures, {number: labels[number] for number in scored})


class DavisTally:
    """J, F and, if asked, T over one sequence."""

    def __init__(self, *, stability: bool) -> None:
        self._stability = stability
        self._series: dict[str, list[float]] = {"J": [], "F": [], "T": []}
        self._outline: np.ndarray | None = None

    def add(self, result: AnyResult, annotation: Annotation) -> None:
        if (truth := annotation.truth) is None:
            return
        mask = result.mask
        before, self._outline = self._outline, describe(mask) if self._stability else None
        if self._series["J"]:
            self._series["T"].append(instability(before, self._outline))
        self._series["J"].append(jaccard(mask, truth.moving))
        self._series["F"].append(boundary_f(mask, truth.moving))

    def figures(self) -> dict[str, float]:
        """The figures "J mean", "J recall" and "J decay", and the same for F and T."""
        return {
            f"{measure} {name}": value
            for measure, values in self._series.items()
            for name, value in statistics(values)._asdict().items()
        }


def evaluate(clip: Clip, method: Method, *, stability: bool = True) -> dict[str, float]:
    """Score a method on one sequence."""
    tally = DavisTally(stability=stability and clip.name not in _WITHOUT_T)
    return score(annotated_results(clip, method), [tally])
