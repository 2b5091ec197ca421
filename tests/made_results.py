"""Results with chosen objects, for tests of what shows or exports them."""

from dataclasses import replace
from types import SimpleNamespace

import numpy as np
from scipy import ndimage

from streamseg import MovingObject, Segmenter, Status


def result_with(frame, labels, velocities=None, **fields):
    """A result for `frame` whose objects are exactly those of `labels`."""
    objects = []
    for identity, (ys, xs) in ndimage.value_indices(labels, ignore_value=0).items():
        box = (int(xs.min()), int(ys.min()), int(xs.max()) + 1, int(ys.max()) + 1)
        velocity = (velocities or {}).get(identity, (0.0, 0.0))
        centroid = (float(xs.mean()), float(ys.mean()))
        objects.append(MovingObject(int(identity), box, len(xs), centroid, velocity, velocity, 1.5, 0.75))
    foreground = SimpleNamespace(labels=labels, mask=labels > 0, objects=tuple(objects))
    status = Status.MOVING if objects else Status.STILL
    return replace(Segmenter().update(frame), foreground=foreground, status=status, **fields)


def boxes_result(boxes, size=(320, 240), velocities=None, **fields):
    """A grey frame with an object for each id: (x0, y0, x1, y1)."""
    labels = np.zeros(size[::-1], np.int32)
    for identity, (x0, y0, x1, y1) in boxes.items():
        labels[y0:y1, x0:x1] = identity
    return result_with(np.full((*labels.shape, 3), 100, np.uint8), labels, velocities, **fields)
