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
    def cut(cls, picture: Picture, config: Config, *, coarse: bool = False) -> Tiling:
        """`coarse` halves the superpixels and SLIC's rounds.

        That suffices under a camera at rest, where the background model draws the edges.
        """
        wanted, rounds = config.superpixels, config.slic_rounds
        if coarse:
            wanted, rounds = max(wanted // 2, min(wanted, _FEWEST)), max(rounds // 2, 1)
        lab = weighted_lab(picture.bgr, config.lightness_weight)
        labels, count = slic(lab, wanted, config.compactness, rounds)
        superpixels = Superpixels.from_labels(labels, count, lab, picture.bgr)
        weigh = lab_edge_weights if config.smoothing_colours == "lab" else edge_weights
        weights = weigh(superpixels, config.smoothing_contrast)
        return cls(lab, superpixels, Smoother(superpixels, weights, config.smoothing_reach), coarse)
