"""Dense optical flow from the current frame back to the previous one."""

import cv2
import numpy as np


def backward_flow(
    grey: np.ndarray, previous: np.ndarray, refinement: int = 0, guess: np.ndarray | None = None
) -> np.ndarray:
    """float32 (h, w, 2): where each pixel of `grey` was in `previous`, as a step.

    Dense inverse search (Kroeger et al. 2016), down to half size. It also tries the steps of `guess`,
    which it overwrites; these keep hold of small, fast things that its coarse levels miss.
    """
    search = cv2.DISOpticalFlow.create(cv2.DISOPTICAL_FLOW_PRESET_FAST)
    search.setFinestScale(1)
    search.setGradientDescentIterations(12)
    search.setVariationalRefinementIterations(refinement)
    return search.calc(grey, previous, guess)  # type: ignore[arg-type]
