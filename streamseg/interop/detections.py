"""A result as `supervision.Detections`."""

import numpy as np
import supervision

from ..objects.result import MovingObject


def to_detections(objects: tuple[MovingObject, ...], labels: np.ndarray) -> supervision.Detections:
    """One detection of class 0 for each object, with its id as `tracker_id`."""
    ids = np.array([found.id for found in objects], int)
    return supervision.Detections(
        xyxy=np.array([found.box for found in objects], np.float32).reshape(-1, 4),
        mask=labels == ids[:, None, None],
        confidence=np.array([found.confidence for found in objects], np.float32),
        class_id=np.zeros_like(ids),
        tracker_id=ids,
        data={
            "class_name": np.full(len(ids), "moving"),
            "velocity": np.array([found.velocity for found in objects], np.float32).reshape(-1, 2),
            "age": np.array([found.age for found in objects], np.float32),
        },
    )
