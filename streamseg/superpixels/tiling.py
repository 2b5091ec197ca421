"""A picture's superpixels, with the smoother that belongs to them."""

from dataclasses import dataclass

import numpy as np

from ..config import Config
from ..frames.picture import Picture
from .graph import Superpixels
from .lab import weighted_lab
from .slic import slic
from .smoothing import Smoother, edge_weights, lab_edge_weights

_FEWEST = 300


@dataclass(frozen=True, eq=False)
class Tiling:
    """A picture cut into superpixels."""

    lab: np.ndarray
    """float32 (3, h, w): the picture in weighted L'ab."""
    superpixels: Superpixels
    smooth: Smoother
    coarse: bool

    @classmethod
    def cut(cls, picture: Picture, config: Config, *, coarse: bool = False) -> "Tiling":
        """`coarse` superpixels suffice under a camera at rest, where the background model draws the edges."""
        wanted = (
            max(config.superpixels // 2, min(config.superpixels, _FEWEST)) if coarse else config.superpixels
        )
        lab = weighted_lab(picture.bgr, config.lightness_weight)
        labels, count = slic(lab, wanted, config.compactness, config.slic_rounds)
        superpixels = Superpixels.from_labels(labels, count, lab, picture.bgr)
        weigh = lab_edge_weights if config.smoothing_colours == "lab" else edge_weights
        weights = weigh(superpixels, config.smoothing_contrast)
        return cls(lab, superpixels, Smoother(superpixels, weights, config.smoothing_reach), coarse)
