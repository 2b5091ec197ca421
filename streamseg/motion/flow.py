"""Dense optical flow from the current frame back to the previous one."""

import cv2
import numpy as np


def backward_flow(grey: np.ndarray, previous: np.ndarray) -> np.ndarray:
    """float32 (h, w, 2): where each pixel of `grey` was in `previous`, as a step."""
    dis = cv2.DISOpticalFlow.create(cv2.DISOPTICAL_FLOW_PRESET_FAST)
    dis.setFinestScale(1)
    return dis.calc(grey, previous, None)
