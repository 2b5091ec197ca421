"""A robot's loop that brakes for an approaching object, and whenever it cannot see.

    python demos/robot_brake.py [SOURCE]

An example, not a safety device: what stands still is not an object to streamseg.
"""

import argparse
import contextlib
import math
from collections import deque

import streamseg

PATIENCE = 0.3
"""Seconds without a frame, or of a frame's age, after which the robot is blind."""
MIN_TIME_TO_CONTACT = 3.0
WINDOW = 0.4
"""Seconds over which an object's growth is measured."""
CLEAR_TIME = 0.5
"""Seconds for which the way must be clear before the robot goes on."""
LANE = (0.3, 0.7)
"""The columns ahead of the robot, as shares of the width."""
CLOSE = 0.25
"""An object that fills this share of the picture is too close, growing or not."""


class Driver:
    """Decides from each result, or from its absence, whether to go."""

    def __init__(self) -> None:
        self._past: deque[tuple[float, dict[int, int]]] = deque()
        self._command = "BRAKE: starting"
        self._clear_since = math.inf

    def decide(self, result: streamseg.Result | None) -> str:
        danger = "the camera is silent" if result is None else self._danger(result)
        if result is None or danger:
            self._command, self._clear_since = f"BRAKE: {danger}", math.inf
        else:
            self._clear_since = min(self._clear_since, result.timestamp)
            if result.timestamp - self._clear_since >= CLEAR_TIME:
                self._command = "GO"
        return self._command

    def _danger(self, result: streamseg.Result) -> str | None:
        if not result.status.known:
            return f"cannot tell ({result.status})"
        if (result.age or 0) > PATIENCE:
            return "the frame is old"
        self._past.append((result.timestamp, {found.id: found.area for found in result.objects}))
        while len(self._past) > 1 and result.timestamp - self._past[1][0] >= WINDOW:
            self._past.popleft()
        then, areas = self._past[0]
        height, width = result.frame.shape[:2]
        for found in result.objects:
            if found.box[2] < LANE[0] * width or found.box[0] > LANE[1] * width:
                continue
            if found.area > CLOSE * height * width:
                return f"object {found.id} is close"
            # Width goes as 1 / distance, so time to contact is the elapsed time over the relative growth.
            growth = math.sqrt(found.area / areas.get(found.id, found.area)) - 1
            if growth * MIN_TIME_TO_CONTACT > result.timestamp - then:
                return f"object {found.id} approaches"
        return None


def drive(command: str) -> None:
    """Put the call to your motors here."""
    print(command, flush=True)


def main(source: str) -> None:
    driver, last = Driver(), None
    try:
        with streamseg.segment(source, clusters=False) as stream:
            while not stream.finished:
                command = driver.decide(stream.read(timeout=PATIENCE))
                if command != last:
                    drive(last := command)
    finally:
        drive("BRAKE: stopped")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("source", nargs="?", default="0")
    with contextlib.suppress(KeyboardInterrupt):
        main(parser.parse_args().source)
