"""The figures of docs/clusters.md, apart from those that `streamseg eval camvid` prints.

DATA holds camvid/ and davis/ in their usual layouts.
"""

import argparse
import itertools
import statistics
import sys
from collections import Counter, defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from threadpoolctl import threadpool_limits

from streamseg import Segmenter, StreamsegError, load_config, segment, warm_up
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


def presets(data: Path, videos: list[Path]) -> Rows:
    """The presets on CamVid."""
    yield ["preset", *MEASURES, *TRACK_MEASURES]
    for preset in PRESETS:
        frames = camvid.score_frames(
            camvid.find_clips(data / "camvid"), load_config(preset=preset), baselines=False
        )
        yield [preset, *map(camvid.best_settings(frames)[camvid.OURS].text, MEASURES + TRACK_MEASURES)]


def ids(data: Path, videos: list[Path]) -> Rows:
    """How long the ids of clusters with points last in each --video, and the stage's processor time."""
    yield ["video", "preset", "frames", "clusters", "ids", "median life, frames", "ms, mean"]
    for video, preset in itertools.product(videos, ("default", "fast")):
        lives, times = Counter[int](), []
        with segment(video, preset) as stream:
            for result in stream:
                lives.update(set(result.clusters.labels.tolist()))
                times.append(1e3 * stream.segmenter.stage_seconds.get("clusters", 0))
        life = statistics.median_low(lives.values()) if lives else 0
        yield [
            video.stem,
            preset,
            len(times),
            lives.total() / len(times),
            len(lives),
            life,
            known_mean(times),
        ]


def best_jaccard(regions: np.ndarray, truth: np.ndarray) -> float:
    """J of the one cluster that fits the object best."""
    areas, inside = np.bincount(regions.ravel()), np.bincount(regions.ravel(), truth.ravel())
    return float(np.max(inside / np.maximum(areas + truth.sum() - inside, 1)))


def objects(data: Path, videos: list[Path]) -> Rows:
    """J of the best single cluster on DAVIS, and the processor time of the cluster stage."""
    yield ["method", "J", "clusters", "ms, mean", "ms, 99th percentile"]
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
                (segmenter.update(frame, at), segmenter.stage_seconds.get("clusters", 0))
                for _, frame, at in frames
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
        yield [
            name,
            known_mean(means[name]),
            known_mean(counts[name]),
            np.mean(times[name]),
            np.percentile(times[name], 99),
        ]
    best = max(baselines.COUNTS, key=lambda count: known_mean(means[count]))
    yield ["K-Means-8D at its best K", known_mean(means[best]), best, "", ""]


TABLES = {table.__name__: table for table in (presets, ids, objects)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", metavar="DATA", type=Path)
    parser.add_argument("--only", action="append", choices=TABLES, help="one table; may be repeated")
    parser.add_argument("--video", action="append", default=[], type=Path, help="for ids; may be repeated")
    arguments = parser.parse_args()
    cv2.setNumThreads(1)
    threadpool_limits(1)
    try:
        for name in arguments.only or TABLES:
            header, *rows = TABLES[name](arguments.data, arguments.video)
            print(f"{TABLES[name].__doc__}\n\n{markdown(header, rows)}\n", flush=True)
    except StreamsegError as error:
        sys.exit(str(error))


if __name__ == "__main__":
    main()
