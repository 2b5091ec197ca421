"""Views of the pipeline's inside: clusters, flow, superpixels and evidence."""

import cv2
import numpy as np

from .canvas import INK, WHITE, Canvas, colour_of
from .drawable import Drawable

_FULL_FLOW = 1.0
"""The slowest flow, in working pixels a frame, that may get full colour. Noise stays pale."""


def clusters(result: Drawable, canvas: Canvas) -> np.ndarray:
    """Each cluster's region in its colour, under its points and their trails."""
    found = result.clusters
    image = canvas.grey(result.frame)
    if not len(found.points):
        return image
    # Regions are made of working pixels, so they are coloured at that size.
    small = cv2.resize(
        found.regions, result.layers.superpixels.shape[::-1], interpolation=cv2.INTER_NEAREST_EXACT
    )
    ids = np.unique(small)
    which = ids.searchsorted(small).astype(np.uint16)
    colours = np.array([colour_of(identity) for identity in ids.tolist()], np.uint8)
    tint = canvas.fit(colours.take(which, axis=0))
    cv2.addWeighted(image, 0.45, tint, 0.25, 0, image)
    borders = _borders(canvas.fit(which, smooth=False), canvas)
    cv2.copyTo(cv2.convertScaleAbs(tint, tint, alpha=0.7), borders, image)
    trails = canvas.points(found.trails)
    for identity in np.unique(found.labels).tolist():
        own = trails[found.labels == identity]
        canvas.lines(image, own, colour_of(identity), 0.7)
        canvas.lines(image, own[:, [-1, -1]], colour_of(identity), 2.4)
    return image


def flow(result: Drawable, canvas: Canvas) -> np.ndarray:
    """Four panels: the frame and its evidence above, raw and boundary-aware flow below.

    Hue is the direction and saturation the speed, both relative to the frame's median flow.
    """
    layers = result.layers
    half = Canvas(canvas.shape, canvas.scale / 2, canvas.mirror)
    usual = np.median(layers.flow[::4, ::4], axis=(0, 1))
    raw, smooth = usual - layers.flow, (usual - layers.smooth_flow)[layers.superpixels]
    full = max(_FULL_FLOW, float(np.percentile(np.linalg.norm(raw[::4, ::4], axis=2), 99)))
    panels = {
        "frame": half.fit(result.frame),
        "evidence": evidence(result, half),
        "raw flow": _wheel(raw / full, half),
        "boundary-aware": _wheel(smooth / full, half),
    }
    for name, panel in panels.items():
        canvas.tag(panel, name, 0, 0, INK, WHITE)
        panel[-1] = panel[:, -1] = INK
    tiles = list(panels.values())
    grid = np.vstack([np.hstack(tiles[:2]), np.hstack(tiles[2:])])
    return cv2.resize(grid, (canvas.width, canvas.height), interpolation=cv2.INTER_NEAREST)


def superpixels(result: Drawable, canvas: Canvas) -> np.ndarray:
    """The frame with the borders of the superpixels."""
    image = canvas.fit(result.frame)
    borders = _borders(canvas.fit(result.layers.superpixels, smooth=False), canvas)
    return cv2.copyTo(cv2.convertScaleAbs(image, alpha=0.45, beta=140), borders, image)


def evidence(result: Drawable, canvas: Canvas) -> np.ndarray:
    """The belief that each pixel moves, from black through red to yellow, over a dim frame."""
    heat = cv2.applyColorMap(cv2.convertScaleAbs(result.layers.evidence, alpha=235), cv2.COLORMAP_INFERNO)
    return cv2.addWeighted(canvas.fit(heat), 0.85, canvas.grey(result.frame), 0.3, 0)


def _borders(labels: np.ndarray, canvas: Canvas) -> np.ndarray:
    """uint8 (H, W): 1 on a line between unequal labels."""
    borders = np.zeros(labels.shape, bool)
    borders[1:] = labels[1:] != labels[:-1]
    borders[:, 1:] |= labels[:, 1:] != labels[:, :-1]
    return cv2.dilate(borders.view(np.uint8), np.ones((canvas.thickness(0.6),) * 2, np.uint8))


def _wheel(steps: np.ndarray, canvas: Canvas) -> np.ndarray:
    """Colour (h, w, 2) steps, of which those of length 1 or more are saturated."""
    x, y = steps[..., 0] * (-1 if canvas.mirror else 1), steps[..., 1]
    hsv = np.dstack(
        [np.arctan2(y, x) % (2 * np.pi) * (90 / np.pi), np.hypot(x, y) * 255, np.full_like(x, 245)]
    )
    return canvas.fit(cv2.cvtColor(cv2.convertScaleAbs(hsv), cv2.COLOR_HSV2BGR))
