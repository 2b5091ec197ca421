"""Notices faults of the installation that would otherwise show far from their cause."""

import functools
import logging
from importlib import import_module, metadata
from types import ModuleType

import cv2

from ..errors import ConfigError


def import_maxflow() -> ModuleType:
    """PyMaxflow, which is not installed by default, because it needs a compiler."""
    try:
        return import_module("maxflow")
    except ModuleNotFoundError:
        raise ConfigError(
            "the graph cut of the preset paper needs PyMaxflow: `pip install PyMaxflow`, "
            "which needs a C++ compiler"
        ) from None


@functools.cache
def warn_of_double_opencv() -> None:
    """OpenCV's builds share one folder, so ours may have replaced the one that gave a user `cv2.imshow`."""
    if not getattr(getattr(cv2, "version", None), "headless", False):
        return
    for name in ("opencv-python", "opencv-contrib-python"):
        if any(metadata.distributions(name=name)):
            logging.getLogger("streamseg").warning(
                "opencv-python-headless has overwritten %s, so cv2.imshow is gone. To get it back: "
                "pip uninstall -y opencv-python-headless && pip install --force-reinstall --no-deps %s",
                name,
                name,
            )
