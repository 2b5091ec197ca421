"""Our SLIC and Gaussian mixture against scikit-image's and scikit-learn's, on the same input."""

import time
from collections import defaultdict
from collections.abc import Callable, Iterator

import cv2
import numpy as np
from skimage import segmentation
from sklearn.mixture import GaussianMixture
from speed_setup import Row, Setup, figure, load

from streamseg.evaluation.measures import jaccard
from streamseg.foreground.energy.mixtures import Mixture
from streamseg.frames.picture import Picture
from streamseg.superpixels.lab import weighted_lab
from streamseg.superpixels.slic import slic

_COMPONENTS = 5
_COLOURS = 2000
_KEEP = 0.8
"""The share of its past that the online mixture keeps at each frame."""


def _means(labels: np.ndarray, values: np.ndarray) -> np.ndarray:
    """Each pixel's value replaced by its superpixel's mean."""
    flat = labels.ravel()
    return (np.bincount(flat, values.ravel()) / np.maximum(np.bincount(flat), 1))[labels]


def superpixels(setup: Setup) -> Iterator[Row]:
    """From a working-size BGR picture to labels, with the default preset's settings."""
    config = setup.presets["default"]

    def theirs(bgr: np.ndarray, connected: bool) -> np.ndarray:
        return segmentation.slic(
            bgr[..., ::-1], config.superpixels, config.compactness, enforce_connectivity=connected
        )

    methods: dict[str, Callable[[np.ndarray], np.ndarray]] = {
        "our SLIC": lambda bgr: slic(
            weighted_lab(bgr, config.lightness_weight),
            config.superpixels,
            config.compactness,
            config.slic_rounds,
        )[0],
        "scikit-image's SLIC": lambda bgr: theirs(bgr, True),
        "scikit-image's SLIC, unconnected as ours is": lambda bgr: theirs(bgr, False),
    }
    figures = defaultdict(list)
    for clip in setup.davis_clips(15):
        number, frame, _ = next(entry for entry in clip.frames() if entry[0] in clip.labels)
        bgr = Picture.from_frame(frame, config.working_size).bgr
        truth = cv2.resize(
            clip.truth(number).moving.astype(np.float32), bgr.shape[1::-1], interpolation=cv2.INTER_AREA
        )
        planes = weighted_lab(bgr, 1)
        for name, method in methods.items():
            method(bgr)
            start = time.process_time()
            labels = method(bgr)
            seconds = time.process_time() - start
            explained = sum(_means(labels, plane).var() for plane in planes) / planes.var(axis=(1, 2)).sum()
            best_j = jaccard(_means(labels, truth) > 0.5, truth > 0.5)
            figures[name].append((1e3 * seconds, len(np.unique(labels)), explained, best_j))
    means = {name: np.mean(rows, axis=0) for name, rows in figures.items()}
    for name, (ms, count, explained, best_j) in means.items():
        yield figure(
            f"{name}: {count:.0f} parts, {explained:.1%} of colour variance, J by vote {best_j:.3f}",
            ms,
            "{:.2f} ms",
        )
    ours, usual, _ = (row[0] for row in means.values())
    yield figure("our SLIC, speed against scikit-image's", usual / ours, "{:.0f}x", least=20)


def mixture(setup: Setup) -> Iterator[Row]:
    """Learn one frame's colours and score them. Quality is the log density of other colours of that frame."""
    rng = np.random.default_rng(0)
    figures = defaultdict(list)
    weights = np.ones(_COLOURS, np.float32)
    for clip in setup.davis_clips(5):
        online = Mixture(_COMPONENTS)
        for frame, _ in load(clip, setup.count(24)):
            pixels = Picture.from_frame(frame, 320).bgr.reshape(-1, 3)
            colours, unseen = pixels[rng.integers(len(pixels), size=(2, _COLOURS))].astype(np.float32)
            start = time.process_time()
            online.fade(_KEEP)
            online.learn(colours, weights)
            online.log_density(colours)
            middle = time.process_time()
            batch = GaussianMixture(_COMPONENTS, reg_covar=4, random_state=0).fit(colours)
            batch.score_samples(colours)
            figures["scikit-learn's GMM"].append((time.process_time() - middle, batch.score(unseen)))
            figures["our GMM"].append((middle - start, online.log_density(unseen).mean()))
    means = {name: np.mean(rows, axis=0) for name, rows in figures.items()}
    for name, (seconds, density) in means.items():
        yield figure(f"{name}: log density {density:.2f}", 1e3 * seconds, "{:.2f} ms")
    gain = means["scikit-learn's GMM"][0] / means["our GMM"][0]
    yield figure("our GMM, speed against scikit-learn's", gain, "{:.0f}x", least=20)
