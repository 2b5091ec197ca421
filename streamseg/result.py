"""What a Segmenter says about one frame."""

from dataclasses import dataclass, field, fields
from datetime import datetime
from enum import StrEnum
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from . import drawing
from .clusters.result import Clusters
from .events.result import Counts, Event
from .foreground.evidence import LEVELS_PER_ODDS, probability
from .frames.deferred import in_full
from .geometry.result import Geometry
from .objects.matting import matte
from .objects.result import Foreground, MovingObject

if TYPE_CHECKING:
    from supervision import Detections


class Status(StrEnum):
    """Whether something moves, nothing moves, or why the frame cannot tell."""

    MOVING = "moving"
    STILL = "still"
    UNCERTAIN = "uncertain"
    WARMING_UP = "warming_up"
    NO_TEXTURE = "no_texture"
    SCENE_CUT = "scene_cut"
    MASKS_OFF = "masks_off"

    @property
    def known(self) -> bool:
        """False when an empty mask means "cannot tell" rather than "nothing moves"."""
        return self in (Status.MOVING, Status.STILL)


@dataclass(frozen=True, eq=False)
class Layers:
    """The pipeline's intermediate pictures, at the working size (h, w), for display and debugging."""

    flow: np.ndarray
    """float32 (h, w, 2): each pixel's step back to the previous frame, in working pixels."""
    superpixels: np.ndarray
    """int32 (h, w): each pixel's superpixel, 0..K-1."""
    smooth_flow: np.ndarray
    """float32 (K, 2): each superpixel's boundary-aware flow."""
    soft_mask: np.ndarray
    """uint8 (h, w): `odds`, as the pipeline stores it."""

    @property
    def odds(self) -> np.ndarray:
        """float32 (h, w): log-odds that the pixel moves, before objects are verified."""
        return (self.soft_mask - np.float32(127.5)) / LEVELS_PER_ODDS

    @property
    def evidence(self) -> np.ndarray:
        """float32 (h, w): `odds` as belief in 0..1."""
        return probability(self.odds)

    def read_only(self) -> Layers:
        """Views for a caller, as the next frame's stages still read these arrays."""
        views = [array.view() for array in vars(self).values()]
        for view in views:
            view.flags.writeable = False
        return Layers(*views)


@dataclass(frozen=True, eq=False, repr=False)
class Result:
    """One frame's masks, objects and clusters. Full-size arrays are made when first read."""

    index: int
    timestamp: float
    frame: np.ndarray
    """uint8 (H, W, 3): the input, BGR."""
    status: Status
    camera: np.ndarray | None
    """float64 (3, 3): maps the previous frame's pixels to this one's; None without an estimate."""
    clusters: Clusters
    foreground: Foreground
    layers: Layers
    geometry: Geometry = field(default_factory=Geometry)
    age: float | None = None
    """Seconds from the frame's arrival to this result; None unless the source is live."""
    dropped: int = 0
    """Frames skipped since the previous result because newer ones had arrived."""
    after_gap: bool = False
    """Whether this is the first result after a lost connection."""
    pixel_aspect: float = 1.0
    """A pixel's width over its height on display; not 1 for anamorphic video."""
    time: datetime | None = None
    """When the frame arrived, in UTC; None unless the source is live."""
    arrival: float | None = None
    """The same moment by `time.monotonic()`, from which a later reader can tell the frame's age."""
    events: tuple[Event, ...] = ()
    """The episodes and visits that began or ended, and the lines that were crossed."""
    counts: Counts = field(default_factory=Counts)
    """Totals of the events so far."""

    @property
    def shape(self) -> tuple[int, int]:
        """The frame's (H, W)."""
        return vars(self)["frame"].shape[:2]

    def replaced(self, **changes: Any) -> Result:
        """A copy with other values in some fields. Unlike `dataclasses.replace`, it does not read `frame`."""
        return Result(**{each.name: vars(self)[each.name] for each in fields(self)} | changes)

    @property
    def mask(self) -> np.ndarray:
        """bool (H, W): what moves, or has stopped and is held."""
        return self.foreground.mask

    @cached_property
    def alpha(self) -> np.ndarray:
        """float32 (H, W) in 0..1: the mask with a soft edge that follows the picture."""
        return matte(self.foreground.soft_mask, self.frame)

    @property
    def labels(self) -> np.ndarray:
        """int32 (H, W): the object id on the confirmed part of the mask, else 0."""
        return self.foreground.labels

    @property
    def objects(self) -> tuple[MovingObject, ...]:
        """The objects in `labels`, by rising id."""
        return self.foreground.objects

    @cached_property
    def time_to_contact(self) -> np.ndarray:
        """float32 (H, W): seconds until what is seen there reaches the camera's plane, at the present speed.

        It is inf where that does not approach, and NaN where there is no telling.
        """
        return self.geometry.time_to_contact(self.foreground.shape)

    @cached_property
    def ground(self) -> np.ndarray:
        """bool (H, W): the surface that the camera travels over. It is remembered while the camera waits."""
        return self.geometry.ground_mask(self.foreground.shape)

    @property
    def heading(self) -> tuple[float, float] | None:
        """The (x, y) that the camera travels towards. None unless it travels forwards."""
        return self.geometry.heading

    @property
    def turn(self) -> float:
        """Pixels per second at which `heading` swings to the right across the scenery. 0 without one."""
        return self.geometry.turn

    def draw(self, view: str = "overlay") -> np.ndarray:
        """uint8 (H, W, 3), BGR: overlay, mask, cutout, clusters, contact or another of `drawing.VIEWS`."""
        return drawing.draw(self, view)

    def to_supervision(self) -> Detections:
        """The objects as `supervision.Detections`, with masks and tracker ids. Needs that package."""
        from .interop.detections import to_detections

        return to_detections(self.objects, self.labels)

    def _repr_jpeg_(self) -> bytes:
        return drawing.jpeg(self)

    def __repr__(self) -> str:
        return f"<Result {self.index} at {self.timestamp:.3f} s: {self.status}, {len(self.objects)} objects>"


# The field may be given a DeferredFrame, which is converted when it is read.
Result.frame = property(  # type: ignore[assignment]
    lambda result: in_full(vars(result)["frame"]), lambda result, frame: vars(result).update(frame=frame)
)
