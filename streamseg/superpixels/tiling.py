"""A picture's superpixels, with the smoother that belongs to them."""

from dataclasses import dataclass
from enum import Enum, auto

import numpy as np

from ..config import Config
from ..frames.picture import Picture
from .graph import Superpixels
from .lab import weighted_lab
from .slic import slic
from .smoothing import Smoother, edge_weights, lab_edge_weights

_FEWEST, _FEWEST_DRIVING = 300, 900


class Grain(Enum):
    """How finely a picture is cut."""

    COARSE = auto()
    """Half the superpixels. At rest the background model draws the edges."""
    USUAL = auto()
    FINE = auto()
    """While driving, a car must span several superpixels for its depth to be told from the road's."""


@dataclass(frozen=True, eq=False)
class Tiling:
    """A picture cut into superpixels."""

    lab: np.ndarray
    """float32 (3, h, w): the picture in weighted L'ab."""
    superpixels: Superpixels
    smooth: Smoother
    grain: Grain

    @classmethod
    def cut(cls, picture: Picture, config: Config, grain: Grain = Grain.USUAL) -> Tiling:
        wanted = config.superpixels
        if grain is Grain.COARSE:
            wanted = max(wanted // 2, min(wanted, _FEWEST))
        elif grain is Grain.FINE:
            wanted = max(wanted, min(2 * wanted, _FEWEST_DRIVING))
        lab = weighted_lab(picture.bgr, config.lightness_weight)
        labels, count = slic(lab, wanted, config.compactness, config.slic_rounds)
        superpixels = Superpixels.from_labels(labels, count, lab, picture.bgr)
        weigh = lab_edge_weights if config.smoothing_colours == "lab" else edge_weights
        weights = weigh(superpixels, config.smoothing_contrast)
        return cls(lab, superpixels, Smoother(superpixels, weights, config.smoothing_reach), grain)
