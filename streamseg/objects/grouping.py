"""Which pieces of the mask belong to which track."""

from collections.abc import Mapping

import numpy as np

from .pieces import Pieces, groups_of
from .track import Region, Track

_CLAIM = 0.2
"""A track claims a blob when it passes on this share of its own area or of the blob's."""
_SPEED_SLACK = 8.0
"""Working pixels per second by which the parts of one object may always differ."""
_SPECK = 0.08
"""A blob with less than this share of its neighbour's area is too small to have a motion of its own."""
_MIN_PIECES = 16
"""Fewer pieces than this are never split."""
_SEPARATION = 0.86
"""Two motions must explain this share of a region's variance. Two halves of a turning thing explain 0.75."""


def share_out(pieces: Pieces, tracks: Mapping[int, Track], dt: float) -> list[list[tuple[int, np.ndarray]]]:
    """For each blob, its (track key, piece indices) parts. The key is 0 for a blob that no track claims."""
    blobs = []
    for members in groups_of(pieces.blob):
        areas: dict[int, float] = {}
        for key, area in zip(pieces.previous[members].tolist(), pieces.area[members].tolist(), strict=True):
            areas[key] = areas.get(key, 0) + area
        total = sum(areas.values())
        claims = [
            tracks[key]
            for key, area in sorted(areas.items(), key=lambda item: -item[1])
            if key in tracks and area > _CLAIM * min(total, tracks[key].region.area)
        ]
        claims = [track for track in claims if track.id or track.parted] or claims[:1]
        if len(claims) < 2:
            blobs.append([(claims[0].key if claims else 0, members)])
            continue
        choice = _likeliest(pieces, members, claims, dt)
        blobs.append([(claims[choice[part[0]]].key, members[part]) for part in groups_of(choice)])
    return blobs


def alike(first: complex, second: complex) -> bool:
    """Whether two scene velocities could be those of one object."""
    return abs(first - second) < _SPEED_SLACK + 0.5 * max(abs(first), abs(second))


def gap(part: Region, whole: Region) -> float:
    """The distance between their boxes, over the root of the whole's area. Overlap is negative."""
    a, b = part.box, whole.box
    return max(a[0] - b[2], b[0] - a[2], a[1] - b[3], b[1] - a[3]) / whole.area**0.5


def belongs_with(part: Region, whole: Region, track: Track) -> bool:
    """Whether a separate blob may be a fragment of the larger one that a track has.

    It may if it is close by, and tiny or moving with it. It may be further off if it lies on the track's way
    and both are no larger than the track was, as when a thing passes behind a post.
    """
    distance, speck = gap(part, whole) * whole.area**0.5, part.area < _SPECK * whole.area
    together = alike(part.scene_velocity, track.cruise if track.frames else whole.scene_velocity)
    if distance < min((0.35 if speck else 0.2) * whole.area**0.5, 2 * part.area**0.5 + 4):
        return speck or together
    if abs(track.cruise) < _SPEED_SLACK or part.area + whole.area > 1.4 * track.size:
        return False
    aside = abs(((part.centre - whole.centre) / track.cruise).imag * track.cruise)
    return (
        aside < 0.6 * track.radius
        and distance < 1.8 * track.radius
        and (together or part.area < 0.5 * track.size)
    )


def two_motions(pieces: Pieces, members: np.ndarray, dt: float) -> np.ndarray | None:
    """If the pieces move as two bodies, which of them form the smaller one, as bool."""
    if len(members) < _MIN_PIECES:
        return None
    weights = pieces.reliance[members] / pieces.reliance[members].sum()
    steps = pieces.residual[members] @ (1, 1j)
    mean = weights @ steps
    steps -= mean
    variance = weights @ np.abs(steps) ** 2
    side = (steps * np.exp(-0.5j * np.angle(weights @ steps**2))).real > 0
    share = weights @ side
    if not 0.15 < share < 0.85:
        return None
    first = (weights * side) @ steps / share
    second = -first * share / (1 - share)
    if abs(first - second) ** 2 * share * (1 - share) < _SEPARATION * variance or alike(
        (mean + first) / dt, (mean + second) / dt
    ):
        return None
    return side if share < 0.5 else ~side


def _likeliest(pieces: Pieces, members: np.ndarray, claims: list[Track], dt: float) -> np.ndarray:
    """Each piece's index in `claims`, by its motion, its place and whose it was."""
    velocities = np.array([track.cruise for track in claims])
    places = np.array([track.region.centre + track.velocity * dt for track in claims])
    scale = np.abs(velocities - velocities.mean()).mean() + _SPEED_SLACK
    costs = 1.5 * np.minimum(
        np.abs((pieces.residual[members] @ (1, 1j))[:, None] / -dt - velocities) / scale, 2
    )
    # Without the radius's logarithm, the larger track would grow at the other's cost, frame by frame.
    radii = np.array([track.radius for track in claims])
    costs += 1.5 * np.abs((pieces.centre[members] @ (1, 1j))[:, None] - places) / radii + 1.5 * np.log(radii)
    costs += 0.7 * (pieces.previous[members, None] != [track.key for track in claims])
    return costs.argmin(axis=1)
