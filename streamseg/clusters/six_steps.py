"""The clustering paper's own merging (section III.A), on its own coarse superpixels."""

import numpy as np

from ..config import Config
from ..frames.picture import Picture
from ..superpixels.graph import Superpixels
from ..superpixels.lab import weighted_lab
from ..superpixels.slic import slic
from .hoof import similarity

_SLIC_ITERATIONS = 10
_WHITE = 255
"""L of white before weighting, as in 8-bit CIELAB. This comes closest to the paper's scores."""


def coarse_superpixels(picture: Picture, config: Config) -> Superpixels:
    """SLIC with the paper's K and N_c in the weighted L'ab of Eq. 1."""
    lab = weighted_lab(picture.bgr, config.coarse_lightness_weight * _WHITE / 100)
    labels, count = slic(lab, config.coarse_superpixels, config.coarse_compactness, _SLIC_ITERATIONS)
    return Superpixels.from_labels(labels, count, lab, picture.bgr)


def merge_in_order(superpixels: Superpixels, hoof: np.ndarray, config: Config) -> np.ndarray:
    """Each superpixel's group in 0..G-1, from the (K, T_f, B) histories of the points inside it.

    Superpixels are visited in order. One joins a neighbour when D_h > T_h or D_c < T_c between their
    groups so far, unless both already have a cluster number: the six steps never join two clusters.
    """
    count = len(superpixels)
    group = np.arange(count)
    numbered = np.zeros(count, bool)
    hoof, size = hoof.copy(), superpixels.size.astype(np.float64)
    colour = superpixels.lab * size[:, None]
    for pair in sorted(np.concatenate((superpixels.edges, superpixels.edges[:, ::-1])).tolist()):
        if numbered[pair].all():
            continue
        keep, join = group[pair[::-1] if numbered[pair[1]] else pair]
        motion = similarity(hoof[keep], hoof[join])
        contrast = np.linalg.norm(colour[keep] / size[keep] - colour[join] / size[join])  # Eq. 2
        if motion > config.hoof_threshold or contrast < config.colour_threshold:
            group[join], numbered[pair] = keep, True
            for sums in (hoof, size, colour):
                sums[keep] += sums[join]
    return np.unique(group, return_inverse=True)[1].astype(np.int32)
