"""The figures of docs/clusters.md, apart from those that `streamseg eval camvid` prints.

DATA holds camvid/ and davis/ in their usual layouts.
"""

import argparse
import itertools
import sys
import time
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from threadpoolctl import threadpool_limits

from streamseg import Segmenter, StreamsegError, load_config, warm_up
from streamseg.clusters.points import DETECTORS
from streamseg.config import PRESETS
from streamseg.evaluation import baselines, camvid, davis
from streamseg.evaluation.camvid import MEASURES, TRACK_MEASURES
from streamseg.evaluation.measures import known_mean
from streamseg.evaluation.tables import markdown
from streamseg.frames.picture import Picture

Rows = Iterator[list[Any]]
PIXELS = np.s_[2::4, 2::4]
"""Where J is measured on DAVIS."""
DAVIS_FRAMES = 20
"""Frames run of each DAVIS sequence."""


def score(data: Path, **settings: Any) -> camvid.Series:
    frames = camvid.score_frames(camvid.find_clips(data / "camvid"), load_config(**settings), baselines=False)
    return camvid.best_settings(frames)[camvid.OURS]


def presets(data: Path) -> Rows:
    """The presets on CamVid. The first and third quarters of the frames were used for tuning."""
    yield ["preset", *MEASURES, *TRACK_MEASURES, "index, tuning", "index, confirming"]
    for preset in PRESETS:
        series = score(data, preset=preset)
        index = series.values["adjusted Rand index"]
        quarter = (np.arange(len(index)) + camvid.UNSCORED) * 4 // (len(index) + camvid.UNSCORED)
        halves = (known_mean(np.compress(quarter % 2 == half, index)) for half in (0, 1))
        yield [preset, *map(series.text, MEASURES + TRACK_MEASURES), *halves]


def readings(data: Path) -> Rows:
    """The readings that the clustering paper allows, on CamVid."""
    yield ["L of white", "distance", "empty HOOF", *MEASURES]
    keys = "coarse_lightness_range", "hoof_distance", "empty_hoof"
    for reading in itertools.product(
        (100, 255), ("log", "hellinger", "angle"), ("unlike", "alike", "uniform")
    ):
        series = score(data, preset="paper", masks=False, **dict(zip(keys, reading, strict=True)))
        yield [*reading, *map(series.mean, MEASURES)]
    unmerged = score(data, preset="paper", masks=False, hoof_threshold=10, colour_threshold=0)
    yield ["255", "no merging", "", *map(unmerged.mean, MEASURES)]


def cues(data: Path) -> Rows:
    """`default` on CamVid with one setting changed."""
    shown = *MEASURES, TRACK_MEASURES[-1]
    yield ["setting", *shown]
    limit = load_config().merge_limit
    off = ("texture", "grain", "boundary", "motion", "hoof", "memory", "objects", "tidying")
    changes = [*((f"merge_{name}", 0) for name in off), *(("merge_limit", limit * k) for k in (0.25, 0.5, 2))]
    for key, value in changes:
        yield [f"{key} = {value:g}", *map(score(data, **{key: value}).mean, shown)]


def detectors(data: Path) -> Rows:
    """SDPF and Shi-Tomasi points in `default` on CamVid."""
    shown = *TRACK_MEASURES[:3], "completeness", "adjusted Rand index"
    yield ["detector", "tracking", *shown, "detection, ms"]
    config = load_config()
    clip = camvid.find_clips(data / "camvid")[0]
    for (name, detect), tracking in itertools.product(DETECTORS.items(), ("flow", "lucas-kanade")):
        series = score(data, detector=name, tracking=tracking)
        pictures = [Picture.from_frame(frame, config.working_size) for _, frame, _ in clip.frames()]
        start = time.process_time()
        for picture in pictures:
            detect(picture, config.point_threshold)
        yield [name, tracking, *map(series.mean, shown), 1e3 * (time.process_time() - start) / len(pictures)]


def best_jaccard(regions: np.ndarray, truth: np.ndarray) -> float:
    """J of the one cluster that fits the object best."""
    areas, inside = np.bincount(regions.ravel()), np.bincount(regions.ravel(), truth.ravel())
    return float(np.max(inside / np.maximum(areas + truth.sum() - inside, 1)))


def objects(data: Path) -> Rows:
    """J of the best single cluster on DAVIS, and the processor time of the cluster stage."""
    yield ["method", "J", "clusters", "ms, median", "ms, 99th percentile"]
    configs = {preset: load_config(preset=preset) for preset in ("default", "fast")}
    configs |= {f"{preset}, masks off": load_config(preset=preset, masks=False) for preset in PRESETS}
    means, counts, times = defaultdict(list), defaultdict(list), defaultdict(list)
    for config in configs.values():
        warm_up(config)
    for clip in davis.find_clips(data / "davis"):
        frames = list(itertools.islice(clip.frames(), DAVIS_FRAMES))
        truths = {number: clip.truth(number).moving[PIXELS] for number, _, _ in frames[camvid.UNSCORED :]}
        scores = defaultdict(list)
        for name, config in configs.items():
            segmenter = Segmenter(config=config)
            results = [
                (segmenter.update(frame, at), segmenter.stage_seconds["clusters"]) for _, frame, at in frames
            ]
            for truth, (result, seconds) in zip(truths.values(), results[camvid.UNSCORED :], strict=True):
                found = result.clusters
                scores[name].append(best_jaccard(found.regions[PIXELS], truth))
                counts[name].append(len(np.unique(found.regions[PIXELS])))
                times[name].append(1e3 * seconds)
                if name == "default" and len(found.points):
                    vectors = baselines.features(Picture.from_frame(result.frame, config.working_size), found)
                    nearest = baselines.nearest_points(found, PIXELS)
                    for count in baselines.COUNTS:
                        scores[count].append(best_jaccard(baselines.k_means(vectors, count)[nearest], truth))
        for name, values in scores.items():
            means[name].append(known_mean(values))
    for name in configs:
        yield [name, known_mean(means[name]), known_mean(counts[name]), *np.percentile(times[name], [50, 99])]
    best = max(baselines.COUNTS, key=lambda count: known_mean(means[count]))
    yield ["K-Means-8D at its best K", known_mean(means[best]), best, "", ""]


TABLES = {table.__name__: table for table in (presets, readings, cues, detectors, objects)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", metavar="DATA", type=Path)
    parser.add_argument("--only", action="append", choices=TABLES, help="one table; may be repeated")
    arguments = parser.parse_args()
    cv2.setNumThreads(1)
    threadpool_limits(1)
    try:
        for name in arguments.only or TABLES:
            header, *rows = TABLES[name](arguments.data)
            print(f"{TABLES[name].__doc__}\n\n{markdown(header, rows)}\n", flush=True)
    except StreamsegError as error:
        sys.exit(str(error))


if __name__ == "__main__":
    main()
