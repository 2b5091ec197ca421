"""Each measure from frame to frame, as in Fig. 1 of the clustering paper."""

from collections.abc import Mapping
from pathlib import Path

from matplotlib.figure import Figure

from ..errors import OutputError
from .camvid import MEASURES, OURS, Series


def plot(methods: Mapping[str, Series], path: Path) -> None:
    """Write one panel for each measure, in the format that the path's suffix names."""
    sheet = Figure((10, 6.4), layout="constrained")
    for axes, measure in zip(sheet.subplots(2, 2, sharex=True).flat, MEASURES, strict=True):
        for name, series in methods.items():
            label = f"{name} ({series.setting})" if series.setting else name
            style = {"linewidth": 2, "color": "black"} if name == OURS else {"linewidth": 1}
            axes.plot(series.values[measure], label=label, **style)
        axes.set(title=measure, ylim=(0, None))
        axes.grid(alpha=0.25)
    sheet.supxlabel("scored frame")
    sheet.legend(*axes.get_legend_handles_labels(), loc="outside upper center", ncols=3, frameon=False)
    try:
        sheet.savefig(path, dpi=100)
    except (OSError, ValueError) as error:
        raise OutputError(f"cannot write the plot {path}: {getattr(error, 'strerror', error)}") from None
