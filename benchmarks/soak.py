"""Memory, threads and file descriptors over a long RTSP run whose publisher keeps being killed.

Linux only. It uses the tests' server, so it needs mediamtx and the `test` extra. It fails if anything grows.
"""

import argparse
import os
import shutil
import statistics
import sys
import tempfile
import time
from pathlib import Path

import cv2

from streamseg.cli.options import build_config
from streamseg.config import Config
from streamseg.running.batch import Batch
from streamseg.running.plan import make_plans
from streamseg.sinks.outputs import Outputs
from streamseg.stream import split_settings

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from servers import Rtsp

CAMERA_FPS = 250
SIZES = ((160, 96), (192, 128))
SLACK = {"MB": 10, "threads": 0, "descriptors": 0}
"""Growth allowed from the second tenth of the run to the last."""


def usage() -> dict[str, float]:
    process = Path("/proc/self")
    return {
        "MB": int((process / "statm").read_text().split()[1]) * os.sysconf("SC_PAGE_SIZE") / 1e6,
        "threads": len(list((process / "task").iterdir())),
        "descriptors": len(list((process / "fd").iterdir())),
    }


def soak(server: Rtsp, folder: Path, frames: int, outages: int, config: Config) -> list[dict[str, float]]:
    """Run the job, and sample the process just before each outage."""
    outputs = Outputs(jsonl=os.devnull, video=folder / "soak.mp4", rle=True)
    batch = Batch.of(make_plans([server.url()], *split_settings(None, config, {"wait": True}), outputs))
    batch.start()
    samples = []
    try:
        for turn in range(outages + 1):
            server.publish(size=SIZES[turn % 2], fps=CAMERA_FPS)
            while (summary := batch.summaries()[0]).frames < frames * (turn + 1) / (outages + 1):
                if summary.error:
                    sys.exit(summary.error)
                time.sleep(0.1)
            samples.append(
                {"frames": summary.frames, "reconnections": summary.health.reconnections} | usage()
            )
            print(", ".join(f"{value:.0f} {key}" for key, value in samples[-1].items()), file=sys.stderr)
            server.kill_publisher()
    finally:
        batch.stop()
        batch.wait()
    return samples


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--frames", type=int, default=100_000)
    parser.add_argument("--outages", type=int, default=49)
    parser.add_argument("--preset")
    parser.add_argument("--set", action="append", metavar="KEY=VALUE")
    arguments = parser.parse_args()
    if not (program := shutil.which(os.environ.get("STREAMSEG_MEDIAMTX", "mediamtx"))):
        parser.error("mediamtx is not on PATH or in STREAMSEG_MEDIAMTX")
    if arguments.outages < 9:
        parser.error("at least 9 outages are needed to compare tenths of the run")
    config = build_config(arguments.preset, None, arguments.set)
    cv2.setNumThreads(1)
    with tempfile.TemporaryDirectory() as folder:
        server = Rtsp(program, Path(folder))
        try:
            server.start()
            samples = soak(server, Path(folder), arguments.frames, arguments.outages, config)
        finally:
            server.stop()

    tenths = [samples[len(samples) * k // 10 : len(samples) * (k + 1) // 10] for k in range(10)]
    rows = [part[-1] | {key: statistics.median_low(s[key] for s in part) for key in SLACK} for part in tenths]
    print(*(f"{key:>14}" for key in rows[0]))
    for row in rows:
        print(*(f"{value:14.0f}" for value in row.values()))
    if grown := [key for key, slack in SLACK.items() if rows[-1][key] > rows[1][key] + slack]:
        sys.exit(f"grew: {', '.join(grown)}")


if __name__ == "__main__":
    main()
