"""Tables that read well in a terminal and paste into Markdown."""

import math
from collections.abc import Iterable, Sequence


def markdown(header: Sequence[str], rows: Iterable[Sequence[object]], *, digits: int = 3) -> str:
    """A table with its first column to the left and the others to the right. NaN is shown as a dash."""
    cells = [[_text(value, digits) for value in row] for row in (header, *rows)]
    first, *widths = (max(3, *map(len, column)) for column in zip(*cells, strict=True))
    cells.insert(1, ["-" * first, *("-" * (width - 1) + ":" for width in widths)])
    padded = ([name.ljust(first), *map(str.rjust, rest, widths, strict=True)] for name, *rest in cells)
    return "\n".join(f"| {' | '.join(row)} |" for row in padded)


def _text(value: object, digits: int) -> str:
    if isinstance(value, float):
        return "-" if math.isnan(value) else f"{value:z.{digits}f}"
    return str(value)
