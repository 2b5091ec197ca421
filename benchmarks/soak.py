"""Memory, threads and file descriptors of a long `streamseg run` on an RTSP camera that keeps failing.

The command writes events, clips, tracks, JSON lines and video, and a viewer has the preview open. The camera
replays the given H.264 videos in turn, faster than life. Further options go to `streamseg run`.
It needs Linux, mediamtx and the `test` extra, and fails if anything grows.
"""

import argparse
import os
import statistics
import sys
import tempfile
from pathlib import Path

import loopback
from speed_commands import STREAMSEG

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from viewers import Client, serving

SLACK = {"MB": 10, "threads": 0, "descriptors": 1}
"""Growth allowed from the second fifth of the run to the last. A clip may be open or not."""


def usage(pid: int) -> dict[str, float]:
    process = Path("/proc", str(pid))
    return {
        "MB": int((process / "statm").read_text().split()[1]) * os.sysconf("SC_PAGE_SIZE") / 1e6,
        "threads": len(list((process / "task").iterdir())),
        "descriptors": len(list((process / "fd").iterdir())),
    }


def soak(url: str, folder: Path, arguments: argparse.Namespace, options: list[str]) -> list[dict[str, float]]:
    """Run the command, and sample it just before each outage. The viewer also reloads its page there."""
    outputs = {"events": "events.jsonl", "clips": "clips", "video": "soak.mp4", "tracks": "tracks.csv"}
    words = [f"--{kind}={folder / name}" for kind, name in outputs.items()]
    words += ["--jsonl", os.devnull, "--rle", "--zone", "left=0,0,0.5,1", "--line", "middle=0.5,0,0.5,1"]
    samples, frames = [], 0
    with serving([*STREAMSEG, "run", url, "--wait", *words, *options]) as (process, page):
        for turn in range(arguments.outages + 1):
            video = arguments.videos[turn % len(arguments.videos)]
            with loopback.camera(video, url, arguments.camera_fps), Client(page) as viewer:
                while frames < arguments.frames * (turn + 1) / (arguments.outages + 1):
                    if error := viewer.ask(width=960)["status"]["error"]:
                        sys.exit(error)
                    frames = viewer["frame"]["index"] if viewer["frame"] else 0
                counts = {"outages": turn, "clips": len(list(folder.glob("clips/*.mp4")))}
                samples.append({"frames": frames} | counts | usage(process.pid))
            print(", ".join(f"{value:.0f} {key}" for key, value in samples[-1].items()), file=sys.stderr)
    return samples


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, allow_abbrev=False)
    parser.add_argument("videos", nargs="+", type=Path, metavar="VIDEO")
    parser.add_argument("--frames", type=int, default=100_000)
    parser.add_argument("--outages", type=int, default=49)
    parser.add_argument("--camera-fps", type=float, default=100)
    arguments, options = parser.parse_known_args()
    if not loopback.MEDIAMTX:
        parser.error(loopback.NO_MEDIAMTX)
    if arguments.outages < 4:
        parser.error("at least 4 outages are needed to compare fifths of the run")
    with tempfile.TemporaryDirectory() as folder, loopback.rtsp_server(Path(folder)) as server:
        samples = soak(f"{server}/camera", Path(folder), arguments, options)

    fifths = [samples[len(samples) * k // 5 : len(samples) * (k + 1) // 5] for k in range(5)]
    rows = [part[-1] | {key: statistics.median_low(s[key] for s in part) for key in SLACK} for part in fifths]
    print(*(f"{key:>14}" for key in rows[0]))
    for row in rows:
        print(*(f"{value:14.0f}" for value in row.values()))
    if grown := [key for key, slack in SLACK.items() if rows[-1][key] > rows[1][key] + slack]:
        sys.exit(f"grew: {', '.join(grown)}")


if __name__ == "__main__":
    main()
