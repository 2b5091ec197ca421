"""Results with chosen objects, for tests of what shows or exports them."""

from dataclasses import replace

import numpy as np

from streamseg import Segmenter, Status
from streamseg.objects.result import Foreground, Sighting


def result_with(frame, labels, velocities=None, **fields):
    """A result for `frame` whose objects are exactly those of `labels`."""
    ids = np.union1d(labels, [0])
    moves = [(velocities or {}).get(identity, (0.0, 0.0)) for identity in ids[1:].tolist()]
    sightings = tuple(
        Sighting(identity, move, move, 1.5, 0.75)
        for identity, move in zip(ids[1:].tolist(), moves, strict=True)
    )
    owners = ids.searchsorted(labels).astype(np.uint16)
    foreground = Foreground(labels.shape, np.uint8(255 * (labels > 0)), owners, sightings)
    status = Status.MOVING if sightings else Status.STILL
    return replace(Segmenter().update(frame), foreground=foreground, status=status, **fields)


def boxes_result(boxes, size=(320, 240), velocities=None, **fields):
    """A grey frame with an object for each id: (x0, y0, x1, y1)."""
    labels = np.zeros(size[::-1], np.int32)
    for identity, (x0, y0, x1, y1) in boxes.items():
        labels[y0:y1, x0:x1] = identity
    return result_with(np.full((*labels.shape, 3), 100, np.uint8), labels, velocities, **fields)
