"""A robot's loop that brakes for what it would hit, moving or not, and whenever it cannot see.

    python demos/robot_brake.py [SOURCE]

An example, not a safety device. It needs no calibration: the ground gives the scale, so the robot's size is
stated in heights of its camera. docs/driving.md derives the formulas.
"""

import argparse
import contextlib
import math

import numpy as np

import streamseg

PATIENCE = 0.3
"""Seconds without a frame, or of a frame's age, after which the robot is blind."""
BRAKING_TIME = 2.5
"""Seconds to contact below which the robot brakes."""
CLEAR_TIME = 0.5
"""Seconds for which the way must be clear before the robot goes on."""
HALF_WIDTH, LOWEST, HIGHEST = 0.6, 0.3, 1.0
"""The robot would hit what lies this far beside its camera, between these heights. In camera heights."""
BLOCKED = 0.12
"""The share of that cross-section which an obstacle must cover."""
CLOSE = 0.3
"""A thing is too close at any speed if a camera height there spans this share of the picture's rows."""
STEERING = 0.4
"""The share of each frame's turn that the path takes on. The rest is taken for the camera's sway."""


class Driver:
    """Decides from each result, or from its absence, whether to go."""

    def __init__(self) -> None:
        self._command = "BRAKE: starting"
        self._clear_since = math.inf
        self._share, self._blocked, self._turn = 0.0, False, 0.0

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
        self._turn += STEERING * (result.turn - self._turn)
        if result.heading is not None:
            # Twice running, as a pattern on the road can mislead the flow for one frame.
            last, self._share = self._share, blocked_share(result, result.heading, self._turn)
            self._blocked = min(last, self._share) > BLOCKED
        elif turned(result) or any(found.moving for found in result.objects):
            # A waiting robot closes on nothing, so it remembers the obstacle until it turns or that moves.
            self._blocked = False
        for found in result.objects:
            if found.time_to_contact < BRAKING_TIME and would_hit(result, found, self._turn):
                return f"object {found.id} approaches"
        return "an obstacle is in the way" if self._blocked else None


def turned(result: streamseg.Result) -> bool:
    """Whether the picture has shifted by half a pixel since the last frame."""
    return result.camera is not None and not np.allclose(result.camera, np.eye(3), atol=0.5)


def blocked_share(result: streamseg.Result, heading: tuple[float, float], turn: float) -> float:
    """The share of the robot's cross-section that still things cover, which are soon reached or CLOSE."""
    stride = max(1, len(result.frame) // 180)
    times, ground, moving = (
        each[::stride, ::stride] for each in (result.time_to_contact, result.ground, result.labels > 0)
    )
    y, x = np.indices(times.shape) * stride - np.reshape(heading[::-1], (2, 1, 1))
    # A camera height looks as large as the drop from the horizon to the ground that is equally far off.
    drops = (y * times)[ground & np.isfinite(times)]
    close = CLOSE * len(result.frame)
    pace = np.median(drops) if drops.size else close * BRAKING_TIME
    near = (times < max(BRAKING_TIME, pace / close)) & ~ground & ~moving
    drop = pace / times[near]
    # The path bends: where it is reached in T seconds, it lies turn * T / 2 pixels beside the heading.
    beside, height = (x[near] - turn * times[near] / 2) / drop, 1 - y[near] / drop
    inside = (np.abs(beside) < HALF_WIDTH) & (height > LOWEST) & (height < HIGHEST)
    return float((inside * (stride / drop) ** 2).sum()) / (2 * HALF_WIDTH * (HIGHEST - LOWEST))


def would_hit(result: streamseg.Result, found: streamseg.MovingObject, turn: float) -> bool:
    """Whether an object is in the robot's path, or will be when it arrives."""
    rows, columns = result.frame.shape[:2]
    ahead, horizon = result.heading or (columns / 2, rows / 2)
    left, _, right, foot = found.box
    reach = HALF_WIDTH * max(foot - horizon, 0) + (right - left) / 2
    # Its drift from the path until contact is how far it will miss, at its present scale.
    miss = (found.velocity[0] + turn / 2) * found.time_to_contact
    return min(abs(found.centroid[0] - ahead - turn * found.time_to_contact / 2), abs(miss)) < reach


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
