"""The work on a frame that needs no earlier frame, so that another thread can do it ahead of time."""

from dataclasses import dataclass

import numpy as np

from .config import Config
from .frames.deferred import DeferredFrame
from .frames.picture import Picture, checked_frame
from .superpixels.tiling import Grain, Tiling


@dataclass(frozen=True, eq=False)
class Prepared:
    """A checked frame with its working picture and, if that was made ahead, its tiling."""

    frame: np.ndarray | DeferredFrame
    picture: Picture
    tiling: Tiling | None
    config: Config

    @classmethod
    def from_frame(
        cls,
        frame: np.ndarray | DeferredFrame,
        config: Config,
        *,
        copy: bool,
        ahead: bool,
        grain: Grain = Grain.USUAL,
    ) -> Prepared:
        frame = frame if isinstance(frame, DeferredFrame) else checked_frame(frame, copy=copy)
        picture = Picture.from_frame(frame, config.working_size)
        if not ahead:
            return cls(frame, picture, None, config)
        _ = picture.cornerness
        return cls(frame, picture, Tiling.cut(picture, config, grain), config)
