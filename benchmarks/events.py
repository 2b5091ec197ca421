"""Episodes, visits, clips and crossings on real footage, beside the right counts.

DATA holds fixed/visits.mp4, unlabelled/car-park.mp4, and fixed/highway.mp4 with highway.masks.mkv.
It fails if a count is missed.
"""

import argparse
import json
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import av
import cv2
import numpy as np

import streamseg
from streamseg.cli.options import build_config

TABLE = [[0.45, 0.1], [0.72, 0.1], [0.72, 0.8], [0.45, 0.8]]
"""The zone in visits.mp4, at which six people stand in turn."""
HEIGHTS = (0.5, 0.6, 0.7)
"""Of the lines across the highway, as shares of the picture's height."""
SPECK = 50
"""Pixels below which a region of the true masks is no vehicle."""
UNSCORED = 85

Count = tuple[str, int, int, int]
"""What was counted, the count, the right one and the error allowed."""


def run(video: Path, config: streamseg.Config, folder: Path, **settings: Any) -> list[dict[str, Any]]:
    (summary,) = streamseg.run(video, config=config, clusters=False, events=folder / "events", **settings)
    if summary.error:
        sys.exit(summary.error)
    return [json.loads(line) for line in (folder / "events").read_text("utf-8").splitlines()]


def spans(events: list[dict[str, Any]], closing: str, title: str) -> int:
    """Print when each episode or visit was, and count them."""
    found = [
        f"{e['timestamp'] - e['duration']:.1f}-{e['timestamp']:.1f}" for e in events if e["type"] == closing
    ]
    print(f"{title}, in seconds: {' '.join(found)}", file=sys.stderr)
    return len(found)


def visits(data: Path, config: streamseg.Config, folder: Path) -> Iterator[Count]:
    events = run(data / "fixed/visits.mp4", config, folder, zones={"table": TABLE}, clips=folder)
    yield "visits: episodes", spans(events, "end", "episodes"), 6, 0
    yield "visits: visits to the table", spans(events, "leave", "visits"), 6, 0
    yield "visits: clips", len(list(folder.glob("*.mp4"))), 6, 0


def car_park(data: Path, config: streamseg.Config, folder: Path) -> Iterator[Count]:
    events = run(data / "unlabelled/car-park.mp4", config, folder)
    yield "car park: episodes", spans(events, "end", "episodes"), 3, 0


def highway(data: Path, config: streamseg.Config, folder: Path) -> Iterator[Count]:
    began, truth = true_crossings(data / "fixed/highway.masks.mkv")
    lines = {str(height): [[0, height], [1, height]] for height in HEIGHTS}
    events = run(data / "fixed/highway.mp4", config, folder, lines=lines)
    for height in HEIGHTS:
        count = sum(event.get("name") == str(height) and event["timestamp"] > began for event in events)
        yield f"highway: crossings at {height} of the height", count, truth[height], 1


def true_crossings(masks: Path) -> tuple[float, dict[float, int]]:
    """The time at which the truth begins, and the net count of its regions that pass down over each line.

    A region passes when its centroid does, coming from the previous frame's region that it overlaps most.
    """
    began, counts, previous = 0.0, dict.fromkeys(HEIGHTS, 0), None
    with av.open(str(masks)) as container:
        for frame in container.decode(video=0):
            truth = frame.to_ndarray(format="gray")
            if (truth == UNSCORED).all():
                continue
            count, labels, stats, centroids = cv2.connectedComponentsWithStats((truth == 255).view(np.uint8))
            rows = (centroids[:, 1] + 0.5) / len(truth)
            if previous is None:
                began = frame.time
            for region in range(1, count) if previous else ():
                overlaps = np.bincount(previous[0][labels == region])[1:]
                if stats[region, cv2.CC_STAT_AREA] >= SPECK and overlaps.any():
                    for height in HEIGHTS:
                        counts[height] += int(rows[region] > height) - int(
                            previous[1][1 + overlaps.argmax()] > height
                        )
            previous = labels, rows
    return began, counts


def main() -> None:
    cases = {"visits": visits, "car-park": car_park, "highway": highway}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--only", choices=cases)
    parser.add_argument("--preset")
    parser.add_argument("--set", action="append", metavar="KEY=VALUE")
    arguments = parser.parse_args()
    config, missed = build_config(arguments.preset, None, arguments.set), False
    cv2.setNumThreads(1)
    print("| | Counted | Right | |\n|---|---|---|---|")
    for name in [arguments.only] if arguments.only else cases:
        with tempfile.TemporaryDirectory() as folder:
            for what, count, right, allowed in cases[name](arguments.data, config, Path(folder)):
                met = abs(count - right) <= allowed
                missed |= not met
                print(f"| {what} | {count} | {right} | {'met' if met else 'MISSED'} |", flush=True)
    sys.exit(missed)


if __name__ == "__main__":
    main()
