"""The accuracy benchmark's tables, JSON file and contact sheets."""

import json
import math
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
from accuracy_cases import RULES
from accuracy_sheets import write_sheets

from streamseg.cli.eval import with_nulls
from streamseg.evaluation.measures import known_mean, share
from streamseg.evaluation.tables import markdown
from streamseg.evaluation.tallies import roc_auc

_MASKS = ("F", "precision", "recall", "false all-clear", "ids")
_CAMVID = ("cars and cyclists masked", "scenery masked", "ground found", "road users in ground")
COLUMNS = {
    "davis": ("J mean", "F mean", "ids"),
    "fixed": _MASKS,
    "moving": _MASKS,
    "drive": (*_MASKS, "contact"),
    "parallax": _MASKS,
    "followed": ("followed", "ids"),
    "still": ("false alarms", "known", "ids"),
    "camvid": ("adjusted Rand index", "clusters", "completeness", "spatial error", *_CAMVID),
    "cases": ("right",),
}
"""Each set's figures per clip, the chief one first."""
_LEAST_KNOWN = 0.9
"""A clip whose status is known in fewer of its scored frames than this counts as all false alarms."""


@dataclass
class Outcome:
    """One method on one clip."""

    figures: dict[str, float]
    verdicts: list[tuple[bool, float]] = field(default_factory=list)
    """As in `ObjectTally`."""
    strip: np.ndarray | None = None

    def __getitem__(self, figure: str) -> float:
        return self.figures.get(figure, math.nan)


Sets = dict[str, dict[str, Outcome]]
"""One method's outcomes by set and clip. It has a set only if it was run on all the chosen clips of that."""


def headlines(sets: Sets) -> Iterator[tuple[str, object]]:
    """The title and value of each measure that these sets allow."""

    def clips(*groups: str) -> list[Outcome]:
        return [outcome for group in groups for outcome in sets.get(group, {}).values()]

    def mean(figure: str, *groups: str) -> float:
        return known_mean(outcome[figure] for outcome in clips(*groups))

    yield "davis, J", mean("J mean", "davis")
    yield "davis, F", mean("F mean", "davis")
    for group in ("fixed", "moving", "drive", "parallax"):
        yield f"{group}, F", mean("F", group)
    if still := sets.get("still"):
        alarms = {
            name: one["false alarms"] if one["known"] >= _LEAST_KNOWN else 1.0 for name, one in still.items()
        }
        worst = max(alarms, key=alarms.__getitem__)
        yield "still, false alarms", known_mean(alarms.values())
        yield "still, worst clip", f"{worst} {alarms[worst]:.3f}"
        yield "still, clips known under 90%", sum(one["known"] < _LEAST_KNOWN for one in still.values())
    if groups := [group for group in ("fixed", "moving", "drive") if group in sets]:
        yield f"false all-clear ({', '.join(groups)})", mean("false all-clear", *groups)
    yield "followed share", mean("followed", "followed")
    if visits := sets.get("fixed", {}).get("visits"):
        yield "visits, ids", visits["ids"]
        yield "visits, F", visits["F"]
    timed = [(one["contact"], one["contact boxes"]) for one in clips("drive") if one["contact boxes"] > 0]
    yield "contact", share(sum(right * count for right, count in timed), sum(count for _, count in timed))
    for figure in (*_CAMVID, "adjusted Rand index", "clusters"):
        yield f"camvid, {figure}", mean(figure, "camvid")
    for group in sets:
        verdicts = [verdict for outcome in clips(group) for verdict in outcome.verdicts]
        if not math.isnan(auc := roc_auc(verdicts)):
            false = sum(not true for true, _ in verdicts)
            yield f"confidence AUC, {group}", f"{auc:.3f} ({false} of {len(verdicts)} false)"
    if cases := clips("cases"):
        yield "cases right", f"{sum(one['right'] for one in cases)} of {len(cases)}"


def report(methods: dict[str, Sets]) -> str:
    """A table for each set, and then one of all measures. The first method's clips are shown in full."""
    tables = []
    for group, figures in COLUMNS.items():
        shown = {name: sets[group] for name, sets in methods.items() if group in sets}
        if not shown:
            continue
        first, *others = shown
        if group == "cases":
            header = [group, "goal", *shown]
            rows = [
                [c, RULES[c].goal, *(_verdict(clips[c]) for clips in shown.values())] for c in shown[first]
            ]
        else:
            header = [group, f"{first}: {figures[0]}", *figures[1:], *(f"{n}: {figures[0]}" for n in others)]
            rows = [
                [clip, *(outcome[f] for f in figures), *(shown[name][clip][figures[0]] for name in others)]
                for clip, outcome in shown[first].items()
            ]
        tables.append(markdown(header, rows))
    columns = [
        {
            title: value
            for title, value in headlines(sets)
            if not (isinstance(value, float) and math.isnan(value))
        }
        for sets in methods.values()
    ]
    titles = dict.fromkeys(title for column in columns for title in column)
    rows = [[title, *(column.get(title, "-") for column in columns)] for title in titles]
    return "\n\n".join([*tables, markdown(["measure", *methods], rows)])


def _verdict(case: Outcome) -> str:
    return f"{'right' if case['right'] else 'WRONG'}: {case['count']} of {case['of']}"


def save(methods: dict[str, Sets], folder: Path) -> None:
    """Write accuracy.json, and contact sheets for each method and set, worst clip first."""
    figures: dict[str, dict[str, object]] = {name: {} for name in methods}
    for name, sets in methods.items():
        for group, clips in sets.items():
            chief = COLUMNS[group][0]
            figures[name][group] = {clip: with_nulls(outcome.figures) for clip, outcome in clips.items()}
            ranked = sorted(clips.items(), key=lambda item: item[1][chief], reverse=group == "still")
            strips = [
                (f"{clip}: {chief} {outcome[chief]:.3g}", outcome.strip)
                for clip, outcome in ranked
                if outcome.strip is not None
            ]
            write_sheets(strips, folder, re.sub(r"[^\w.=-]+", "_", f"{name}-{group}"))
    (folder / "accuracy.json").write_text(json.dumps(figures, indent=1))
