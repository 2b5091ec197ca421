"""J against time per frame, for the presets and the peers."""

import json
from collections.abc import Iterator
from importlib.util import find_spec

from speed_setup import Row, Setup, figure, load

from streamseg import load_config, warm_up
from streamseg.config import PRESETS
from streamseg.evaluation.measures import known_mean
from streamseg.evaluation.methods import SUBTRACTORS
from streamseg.evaluation.timing import Race


def plot(setup: Setup) -> Iterator[Row]:
    """Draws j-against-time.png, with J from the accuracy.json that accuracy.py left in the same folder."""
    path = setup.out / "accuracy.json"
    if not find_spec("matplotlib"):
        yield Row("plot", "needs the plot extra")
        return
    saved = json.loads(path.read_text()) if path.exists() else {}
    scores = {
        name: known_mean(clip["J mean"] for clip in saved[name]["davis"].values())
        for name in (*PRESETS, *SUBTRACTORS)
        if saved.get(name, {}).get("davis")
    }
    if not scores:
        yield Row("plot", "needs accuracy.py's run")
        return
    configs = {name: load_config(preset=name) for name in PRESETS if name in scores}
    for config in configs.values():
        warm_up(config)
    race = Race(configs, peers=tuple(SUBTRACTORS))
    for clip in setup.davis_clips(10):
        race.run(load(clip, setup.count(25)))
    points = {name: (1e3 * race.timings[name].mean, score) for name, score in scores.items()}
    _draw(points, len(saved[next(iter(scores))]["davis"]), setup)
    for name, (ms, score) in points.items():
        yield figure(f"plot: {name}, J {score:.3f}", ms, "{:.1f} ms")


def _draw(points: dict[str, tuple[float, float]], sequences: int, setup: Setup) -> None:
    from matplotlib.figure import Figure
    from matplotlib.ticker import LogLocator, NullFormatter

    sheet = Figure((6.4, 3.8), layout="constrained")
    axes = sheet.subplots()
    for label, names, colour, marker in (
        ("streamseg", PRESETS, "#1668b8", "o"),
        ("OpenCV", SUBTRACTORS, "#777", "s"),
    ):
        if chosen := [points[name] for name in names if name in points]:
            axes.plot(*zip(*chosen, strict=True), marker, color=colour, markersize=8, label=label)
    for name, point in points.items():
        axes.annotate(name, point, xytext=(8, 5), textcoords="offset points")
    times = [ms for ms, _ in points.values()]
    axes.set(xscale="log", xlim=(min(times) / 1.6, max(times) * 1.8), ylim=(0, 1))
    axes.set(xlabel="processor time per 854x480 frame, ms", ylabel=f"mean J on {sequences} DAVIS sequences")
    axes.xaxis.set(major_locator=LogLocator(subs=(1, 2, 5)), minor_formatter=NullFormatter())
    axes.xaxis.set_major_formatter("{x:g}")
    axes.spines[["top", "right"]].set_visible(False)
    axes.grid(alpha=0.25)
    axes.legend(frameon=False, loc="upper right")
    sheet.savefig(setup.out / "j-against-time.png", dpi=130)
