"""What is left of each superpixel's flow once the camera's motion is taken out, and whether it is real."""

from dataclasses import dataclass

import cv2
import numpy as np

from ..frames.picture import Picture
from ..geometry.estimator import Motion
from ..motion.matches import read_at
from ..motion.warping import Warp, warp
from ..superpixels.graph import Superpixels
from .aperture import unmeasurable
from .perceptron import Cues

_GATE_MARGIN, _GATE_SOFTNESS = 1.0, 3.0
"""In colour levels summed over channels: by how much the flow must fit better than the camera's motion."""


@dataclass(frozen=True, eq=False)
class Residuals:
    """Measurements on K superpixels. Steps lead back to the previous frame, in working pixels."""

    step: np.ndarray
    """float32 (K, 2): the mean flow."""
    residual: np.ndarray
    """float32 (K, 2): that, less the camera's field."""
    unexplained: np.ndarray
    """float32 (K, 2): the same, and less what depth explains while the camera travels along its view."""
    gate: np.ndarray
    """float32 (K,) in 0..1: whether the flow explains the colours better than the camera's field does.

    Flow bleeds from an object into plain background, where it explains nothing.
    """
    corners: np.ndarray
    """(K,): the weight of the corners matched here."""
    trust: np.ndarray
    """float32 (K,): how far the flow can be relied on."""
    inside: np.ndarray
    """float32 (K,): the share that was in view in the previous frame."""
    origin: Warp
    """Where the pixels were, by the flow or the camera's field, whichever fits better."""
    shift: np.ndarray
    """float32 (K, 2): the better of those two steps."""
    rigidity: Cues
    """The cues of `geometry.rigidity`, or none unless the camera travels."""


def measure(
    superpixels: Superpixels, picture: Picture, step: np.ndarray, motion: Motion, rigidity: Cues
) -> Residuals:
    """Warp the previous frame by the flow and by the camera's field, and compare both with this one."""
    field = motion.camera.at(superpixels.centre).astype(np.float32)
    residual = step - field
    if motion.parallax.travel:
        field = motion.parallax.nearest_still(superpixels.centre, step.astype(np.float64)).astype(np.float32)
        # A lane mark or a kerb seems not to stream past, only because its flow cannot be seen.
        field += unmeasurable(superpixels, picture.grey, step - field)
    origin = warp(superpixels, picture.bgr, motion.previous, motion.flow, field)
    inside = origin.inside
    if motion.watched is not None:
        # An overlay's edge holds back the flow beside it.
        inside = inside * read_at(
            cv2.erode(motion.watched.view(np.uint8), np.ones((15, 15), np.uint8)), superpixels.centre
        )
    gain = origin.field_error - origin.flow_error
    gate = (0.5 + 0.5 * np.tanh((gain - _GATE_MARGIN) / _GATE_SOFTNESS)) * inside
    matches = motion.matches
    return Residuals(
        step,
        residual,
        step - field,
        gate,
        np.bincount(matches.read(superpixels.labels), matches.quality, len(superpixels)).astype(np.float32),
        (inside + 0.05) / (origin.flow_error + 10),
        inside,
        origin,
        np.where((origin.flow_error < origin.field_error)[:, None], step, field),
        rigidity,
    )
