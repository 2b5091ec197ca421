"""Small pictures cut into superpixels, for the tests of the stages that read them."""

import cv2
import numpy as np
from skimage import data

from streamseg.superpixels.graph import Superpixels
from streamseg.superpixels.lab import weighted_lab
from streamseg.superpixels.slic import slic


def photograph(height, width, name="astronaut"):
    rgb = cv2.resize(getattr(data, name)(), (width, height), interpolation=cv2.INTER_AREA)
    return np.ascontiguousarray(rgb[..., ::-1])


def cut_up(bgr, count):
    lab = weighted_lab(bgr, 1.0)
    return Superpixels.from_labels(*slic(lab, count, 10.0, 5), lab, bgr)


def measure(labels, bgr):
    labels, bgr = np.array(labels, np.int32), np.array(bgr, np.uint8)
    return Superpixels.from_labels(labels, int(labels.max()) + 1, weighted_lab(bgr, 1.0), bgr)
