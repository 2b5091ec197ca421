"""A stream joined to its outputs."""

from dataclasses import dataclass


@dataclass
class Summary:
    """What one run did."""

    name: str
    frames: int = 0
    seconds: float = 0.0

    @property
    def fps(self) -> float:
        return self.frames / self.seconds if self.seconds else 0.0
