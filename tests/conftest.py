import cv2
import pytest


@pytest.fixture(autouse=True, scope="session")
def _one_opencv_thread():
    """The tests' frames are too small to gain from more."""
    cv2.setNumThreads(1)
