"""Live masks of moving things and clusters of tracked points, from any camera.

Points are (x, y) in pixels with the first pixel's centre at (0, 0). Boxes are half-open. Times are seconds.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
