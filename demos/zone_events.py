"""Print a JSON line when an object of an RTSP camera enters or leaves a zone.

CAMERA=rtsp://user:password@host/stream python demos/zone_events.py env:CAMERA --zone 0.5 0 1 1
"""

import argparse
import contextlib
import json

import streamseg

MARGIN = 0.02
"""An object has left once it is this share of the picture outside. It stops chatter at the edge."""


def main(source: str, zone: list[float]) -> None:
    left, top, right, bottom = zone
    inside: set[int] = set()
    for result in streamseg.segment(source, clusters=False):
        if not result.status.known:
            continue  # "cannot tell" does not mean that everything has left
        height, width = result.frame.shape[:2]
        now = set()
        for found in result.objects:
            x, y = found.centroid[0] / width, found.centroid[1] / height
            if max(left - x, x - right, top - y, y - bottom) <= (MARGIN if found.id in inside else 0):
                now.add(found.id)
        for identity in sorted(now ^ inside):
            event = "enter" if identity in now else "leave"
            print(json.dumps({"event": event, "id": identity, "timestamp": result.timestamp}), flush=True)
        inside = now


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("source")
    parser.add_argument(
        "--zone", type=float, nargs=4, default=[0.25, 0.25, 0.75, 0.75], help="left top right bottom, in 0..1"
    )
    with contextlib.suppress(KeyboardInterrupt):
        main(**vars(parser.parse_args()))
