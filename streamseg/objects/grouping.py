"""Which pieces of the mask belong to which track."""

from collections.abc import Mapping

import numpy as np

from .._support.jit import kernel
from .pieces import Pieces, groups_of
from .regions import Region, within
from .track import Track

REGROUP = 0.25
"""Seconds for which two parts must be apart before they split, or together before they merge."""
_CLAIM = 0.2
"""A track claims a blob when it passes on this share of its own area or of the blob's."""
_EMERGED = 0.6
"""A track is whole in a blob that it has to itself, with this share of the size that it last had alone."""
_SPEED_SLACK = 8.0
"""Working pixels per second by which the parts of one object may always differ."""
_SPECK = 0.08
"""A blob with less than this share of its neighbour's area is too small to have a motion of its own."""
_TOUCHING = 2.0
"""Working pixels within which a blob hangs on to one of three times its area, however it moves."""
_NEAR, _NEAR_SPECK = 0.1, 0.35
"""How far a fragment, and a speck, may lie from the whole, in roots of the whole's area."""
_LEFT_BEHIND = 0.1
"""A blob in a track's wake with less than this share of its speed is a ghost, not a part behind a post."""
_MIN_PIECES = 16
"""Fewer pieces than this are never split."""
_SEPARATION = 0.86
"""Two motions must explain this share of a region's variance. Two halves of a turning thing explain 0.75."""


def share_out(pieces: Pieces, tracks: Mapping[int, Track], dt: float) -> list[list[tuple[int, np.ndarray]]]:
    """For each blob, its (track key, piece indices) parts. The key is 0 for a blob that no track claims."""
    groups, blobs = groups_of(pieces.blob), []
    claimants = [_claimants(pieces, members, tracks) for members in groups]
    # A track that has come out whole on the other side has no part in the blob that it passed.
    free = (
        {
            claims[0]
            for members, claims in zip(groups, claimants, strict=True)
            if len(claims) == 1 and pieces.area.take(members).sum() > _EMERGED * claims[0].size_alone
        }
        if any(claims[1:] for claims in claimants)
        else set()
    )
    for members, claims in zip(groups, claimants, strict=True):
        claims = [track for track in claims if track not in free] or claims
        if len(claims) < 2:
            blobs.append([(claims[0].key if claims else 0, members)])
            continue
        choice = _likeliest(pieces, members, claims, dt)
        blobs.append([(claims[choice[part[0]]].key, members[part]) for part in groups_of(choice)])
    return blobs


def _claimants(pieces: Pieces, members: np.ndarray, tracks: Mapping[int, Track]) -> list[Track]:
    """The tracks that pass on enough of their area to a blob, most first. Only objects may share it."""
    areas: dict[int, float] = {}
    for key, area in zip(pieces.previous[members].tolist(), pieces.area[members].tolist(), strict=True):
        areas[key] = areas.get(key, 0) + area
    total = sum(areas.values())
    claims = [
        tracks[key]
        for key in sorted(areas, key=areas.__getitem__, reverse=True)
        if key in tracks and areas[key] > _CLAIM * min(total, tracks[key].region.area)
    ]
    return [track for track in claims if track.id or track.parted] or claims[:1]


def alike(first: complex, second: complex) -> bool:
    """Whether two scene velocities could be those of one object."""
    return abs(first - second) < _SPEED_SLACK + 0.5 * max(abs(first), abs(second))


def belongs_with(pieces: Pieces, part: Region, whole: Region, track: Track, *, new: bool) -> bool:
    """Whether a separate blob may be a fragment of the larger one that a track has.

    It may if it is close by, and small or moving with it. It may be further off if it lies on the track's way
    and both are no larger than the track was, as when a thing passes behind a post. A blob that is `new` to
    the track must then lie ahead, and the whole must have shrunk.
    """
    speck = part.area < _SPECK * whole.area
    together = alike(part.scene_velocity, whole.scene_velocity) or (
        track.frames > 0 and alike(part.scene_velocity, track.cruise)
    )
    reach = (_NEAR_SPECK if speck else _NEAR * together) * whole.area**0.5
    if not (speck and part.odds < whole.odds / 2):
        reach = min(reach, 2 * part.area**0.5 + 4)
    if within(pieces, part, whole, max(reach, _TOUCHING * (3 * part.area < whole.area))):
        return True
    if abs(track.cruise) < _SPEED_SLACK or part.area + whole.area > 1.4 * track.size:
        return False
    along = (part.centre - whole.centre) / track.cruise * abs(track.cruise)
    return (
        abs(along.imag) < 0.6 * track.radius
        and not (new and (along.real < 0 or whole.area > 0.95 * track.size))
        and (together or part.area < 0.5 * track.size)
        and not (along.real < 0 and abs(part.scene_velocity) < _LEFT_BEHIND * abs(track.cruise))
        and within(pieces, part, whole, 1.8 * track.radius)
    )


def two_motions(pieces: Pieces, members: np.ndarray, dt: float) -> np.ndarray | None:
    """If the pieces move as two bodies, which of them form the smaller one, as bool."""
    if len(members) < _MIN_PIECES:
        return None
    side = np.empty(len(members), np.bool_)
    share, separation, first, second = _bisect(members, pieces.residual, pieces.reliance, side)
    if not 0.15 < share < 0.85 or separation < _SEPARATION or alike(first / dt, second / dt):
        return None
    return side if share < 0.5 else ~side


@kernel
def _bisect(
    members: np.ndarray, steps: np.ndarray, weights: np.ndarray, side: np.ndarray
) -> tuple[float, float, complex, complex]:
    """Part the steps at their mean, across their principal axis, and mark one `side`.

    Return that side's share of the weight, the share of the variance that the two sides' means explain, and
    those means.
    """
    total, power, mean, squares = 1e-12, 0.0, 0j, 0j
    for p in members:
        step = complex(steps[p, 0], steps[p, 1])
        total, power = total + weights[p], power + weights[p] * (step.real**2 + step.imag**2)
        mean, squares = mean + weights[p] * step, squares + weights[p] * step * step
    mean *= 1 / total
    spread = squares * (1 / total) - mean * mean
    angle, share, pull = np.arctan2(spread.imag, spread.real) / 2, 1e-9, 0j
    across, down = np.cos(angle), np.sin(angle)
    for i in range(len(members)):
        p = members[i]
        step = complex(steps[p, 0], steps[p, 1]) - mean
        side[i] = step.real * across + step.imag * down > 0
        share, pull = share + side[i] * weights[p] / total, pull + side[i] * weights[p] / total * step
    variance, rest = power / total - mean.real**2 - mean.imag**2, max(1 - share, 1e-9)
    explained = (pull.real**2 + pull.imag**2) / (share * rest * max(variance, 1e-12))
    return share, explained, mean + pull * (1 / share), mean - pull * (1 / rest)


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
    costs += 1.4 * (pieces.previous[members, None] != [track.key for track in claims])
    return costs.argmin(axis=1)
