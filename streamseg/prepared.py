"""The work on a frame that needs no earlier frame, so that another thread can do it ahead of time."""

from dataclasses import dataclass

import numpy as np

from .config import Config
from .frames.picture import Picture, checked_frame
from .superpixels.graph import Superpixels
from .superpixels.slic import slic, weighted_lab
from .superpixels.smoothing import Smoother, edge_weights, lab_edge_weights


@dataclass(frozen=True, eq=False)
class Tiling:
    """A picture cut into superpixels."""

    lab: np.ndarray
    """float32 (3, h, w): the picture in weighted L'ab."""
    superpixels: Superpixels
    smooth: Smoother

    @classmethod
    def cut(cls, picture: Picture, config: Config) -> "Tiling":
        lab = weighted_lab(picture.bgr, config.lightness_weight)
        labels, count = slic(lab, config.superpixels, config.compactness, config.slic_rounds)
        superpixels = Superpixels.from_labels(labels, count, lab, picture.bgr)
        weigh = lab_edge_weights if config.smoothing_colours == "lab" else edge_weights
        weights = weigh(superpixels, config.smoothing_contrast)
        return cls(lab, superpixels, Smoother(superpixels, weights, config.smoothing_reach))


@dataclass(frozen=True, eq=False)
class Prepared:
    """A checked frame with its working picture and, if that was made ahead, its tiling."""

    frame: np.ndarray
    picture: Picture
    tiling: Tiling | None
    config: Config

    @classmethod
    def from_frame(cls, frame: np.ndarray, config: Config, *, copy: bool, ahead: bool) -> "Prepared":
        frame = checked_frame(frame, copy=copy)
        picture = Picture.from_frame(frame, config.working_size)
        if not ahead:
            return cls(frame, picture, None, config)
        _ = picture.cornerness
        return cls(frame, picture, Tiling.cut(picture, config), config)
