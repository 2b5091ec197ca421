"""Generated footage, and ways to read a Segmenter's results against its truth."""

from dataclasses import replace

import cv2
import numpy as np

import streamseg
from streamseg.evaluation.measures import jaccard
from streamseg.evaluation.tallies import ALARM_SHARE
from streamseg.scene import Camera, Scene, Thing

SIZE = (426, 240)
FIXED = Camera()
PAN = Camera(pan=0.1, parallax=False)
BALL = Thing("ball", 0.28, (0.3, 0.66), (0.2, -0.04))


def film(things=(), camera=FIXED, seconds=1.5, size=SIZE, **options):
    return list(Scene(size, duration=seconds, camera=camera, things=things, **options))


def retouch(shots, change):
    """The shots with `change(frame, time)` in place of each picture."""
    frames = (
        np.clip(np.rint(change(shot.frame.astype(np.float32), shot.timestamp)), 0, 255) for shot in shots
    )
    return [replace(shot, frame=frame.astype(np.uint8)) for shot, frame in zip(shots, frames, strict=True)]


def save(folder, name, images, first=0):
    folder.mkdir(parents=True, exist_ok=True)
    for number, image in enumerate(images, first):
        image = image.astype(np.uint8) * 255 if image.dtype == bool else image
        cv2.imwrite(str(folder / name.format(number)), image)


def watch(shots, **settings):
    """(shot, result) for each shot."""
    segmenter = streamseg.Segmenter(**settings)
    return [(shot, segmenter.update(shot.frame, shot.timestamp)) for shot in shots]


def during(pairs, start, end=np.inf):
    chosen = [(shot, result) for shot, result in pairs if start <= shot.timestamp < end]
    assert chosen
    return chosen


def match(shot, result, label=1, overlap=0.5):
    """The reported object that covers this true thing, or None."""
    truth = shot.labels == label
    return next((item for item in result.objects if jaccard(result.labels == item.id, truth) > overlap), None)


def lasting_id(pairs, label=1, share=0.9, overlap=0.5):
    """Assert that the thing is found in this share of the frames, under one id, and return that id."""
    matches = [match(shot, result, label, overlap) for shot, result in pairs]
    ids = [item.id for item in matches if item]
    story = " ".join(str(item.id) if item else "-" for item in matches)
    assert len(ids) >= share * len(pairs), f"thing {label} is missed: {story}"
    assert len(set(ids)) == 1, f"thing {label} changes id: {story}"
    return ids[0]


def all_ids(pairs):
    return {item.id for _, result in pairs for item in result.objects}


def mean_j(pairs):
    return np.mean([jaccard(result.mask, shot.mask) for shot, result in pairs])


def assert_nothing_found(pairs):
    """No object at all, and a mask above 0.2% of the picture in at most 5% of the frames."""
    objects = [(result.index, item.box) for _, result in pairs for item in result.objects]
    assert not objects, f"{len(objects)} false objects; the first by frame and box: {objects[:3]}"
    alarms = [result.index for _, result in pairs if result.mask.mean() > ALARM_SHARE]
    assert len(alarms) <= 0.05 * len(pairs), f"false alarms in frames {alarms}"


def velocity_error(pairs, label=1, *, in_scene=False):
    """Each found frame's velocity error, as a share of the thing's own speed."""
    errors = []
    for shot, result in pairs:
        if item := match(shot, result, label):
            true = (shot.scene_velocities if in_scene else shot.velocities)[label]
            error = np.subtract(item.scene_velocity if in_scene else item.velocity, true)
            errors.append(np.hypot(*error) / np.hypot(*shot.scene_velocities[label]))
    assert errors, f"thing {label} is never found"
    return np.array(errors)
