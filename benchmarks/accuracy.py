"""Accuracy on the four labelled sets, beside OpenCV's MOG2 and KNN.

DATA holds davis/ in the DAVIS layout, and fixed/, parallax/ and still/ in the CDnet layout.
"""

import argparse
import functools
import json
import re
import sys
import time
from dataclasses import dataclass, field
from pathlib import Path

import cv2
import numpy as np
from accuracy_sheets import WorstFrames, write_sheets

from streamseg import Config, Result, Segmenter, StreamsegError, warm_up
from streamseg.cli.eval import track, with_nulls
from streamseg.cli.options import build_config
from streamseg.evaluation import cdnet, davis
from streamseg.evaluation.clips import Clip, Truth, choose, in_processes
from streamseg.evaluation.measures import known_mean
from streamseg.evaluation.methods import SUBTRACTORS, Subtractor
from streamseg.evaluation.tables import markdown

SETS = {
    "davis": {"J mean": "DAVIS, mean J", "F mean": "DAVIS, mean F"},
    "fixed": {"F": "fixed cameras, F"},
    "parallax": {"F": "object over parallax, F"},
    "still": {"false alarms": "still scenes, false alarms"},
}
"""Each set's figures and their titles, the chief one first."""
HALVES = ("tuning", "confirming")
"""The clips at even and at odd places in each set's name order."""


@dataclass(frozen=True)
class Task:
    group: str
    half: str
    clip: Clip


@dataclass
class Outcome:
    """One method on one clip."""

    figures: dict[str, float] = field(default_factory=dict)
    objects: list[tuple[bool, float]] = field(default_factory=list)
    """For each object in each frame: whether most of its scored pixels truly move, and its confidence."""
    strip: np.ndarray | None = None


Outcomes = list[tuple[Task, dict[str, Outcome]]]


def judge_objects(result: Result, truth: Truth) -> list[tuple[bool, float]]:
    verdicts = []
    for item in result.objects:
        left, top, right, bottom = item.box
        box = np.s_[top:bottom, left:right]
        inside = result.labels[box] == item.id
        if scored := np.count_nonzero(inside & truth.scored[box]):
            verdicts.append(
                (bool(2 * np.count_nonzero(inside & truth.moving[box]) > scored), item.confidence)
            )
    return verdicts


def run_clip(task: Task, methods: dict[str, Config | None]) -> dict[str, Outcome]:
    """Run the methods side by side, so that each frame is decoded once. One without a config is a peer."""
    clip = task.clip
    runners = {
        name: Segmenter(config=config) if config else Subtractor(name) for name, config in methods.items()
    }
    tallies = {
        name: davis.Tally(stability=False) if task.group == "davis" else cdnet.Tally() for name in methods
    }
    worst = {name: WorstFrames(clip) for name, config in methods.items() if config}
    outcomes = {name: Outcome() for name in methods}
    seconds: dict[str, list[float]] = {name: [] for name in methods}
    for number, frame, timestamp in clip.frames():
        truth = clip.truth(number) if number in clip.labels else None
        for name, runner in runners.items():
            start = time.process_time()
            if isinstance(runner, Segmenter):
                result = runner.update(frame, timestamp, copy=False)
                mask = result.mask
            else:
                mask = runner.update(frame)
            seconds[name].append(time.process_time() - start)
            if truth is not None and truth.scored.any():
                tallies[name].add(mask, truth)
                if name in worst:
                    worst[name].add(number, frame, mask, truth)
                    outcomes[name].objects += judge_objects(result, truth)
    for name, outcome in outcomes.items():
        outcome.figures = tallies[name].figures() | {"ms": 1e3 * float(np.median(seconds[name]))}
        outcome.strip = worst[name].strip() if name in worst else None
    return outcomes


def mean(outcomes: Outcomes, method: str, group: str, figure: str, half: str | None = None) -> float:
    return known_mean(
        by_method[method].figures[figure]
        for task, by_method in outcomes
        if task.group == group and half in (None, task.half)
    )


def confidence_auc(verdicts: list[tuple[bool, float]]) -> str:
    from sklearn.metrics import roc_auc_score

    true = sum(verdict for verdict, _ in verdicts)
    auc = f"{roc_auc_score(*zip(*verdicts, strict=True)):.3f}" if 0 < true < len(verdicts) else "-"
    return f"{auc} ({true} true, {len(verdicts) - true} false)"


def report(outcomes: Outcomes, methods: dict[str, Config | None]) -> str:
    groups = [group for group in SETS if any(task.group == group for task, _ in outcomes)]
    ours = [name for name, config in methods.items() if config]
    parts = []
    for group in groups:
        extra = ("precision", "recall") if "F" in SETS[group] else ()
        columns = [
            (name, figure)
            for name in methods
            for figure in (*SETS[group], *(extra if name in ours[:1] else ()))
        ]
        rows: list[list[object]] = [
            [task.clip.name, task.half, *(by_method[name].figures[figure] for name, figure in columns)]
            for task, by_method in outcomes
            if task.group == group
        ]
        parts.append(markdown([group, "half", *(f"{name}: {figure}" for name, figure in columns)], rows))
    rows = [
        [
            group,
            *(
                confidence_auc([
                    verdict
                    for task, by_method in outcomes
                    if group in ("all", task.group)
                    for verdict in by_method[name].objects
                ])
                for name in ours
            ),
        ]
        for group in (*groups, "all")
    ]  # fmt: skip
    parts.append(markdown(["confidence, ROC AUC", *ours], rows))
    for half in (*HALVES, None):
        rows = [
            [title, *(mean(outcomes, name, group, figure, half) for name in methods)]
            for group in groups
            for figure, title in SETS[group].items()
        ]
        if half is None:
            rows += [
                [f"{group}, ms a frame", *(f"{mean(outcomes, name, group, 'ms'):.1f}" for name in methods)]
                for group in groups[:2]
            ]
        parts.append(markdown([f"{half} half" if half else f"{len(outcomes)} clips", *methods], rows))
    return "\n\n".join(parts)


def save(outcomes: Outcomes, methods: dict[str, Config | None], folder: Path) -> None:
    """Write accuracy.json, and contact sheets for each method and set, worst clip first."""
    figures: dict[str, dict[str, dict[str, dict[str, float | None]]]] = {name: {} for name in methods}
    for name in methods:
        for group, titles in SETS.items():
            chief = next(iter(titles))
            chosen = {task.clip.name: by_method[name] for task, by_method in outcomes if task.group == group}
            figures[name][group] = {clip: with_nulls(outcome.figures) for clip, outcome in chosen.items()}
            ranked = sorted(chosen.items(), key=lambda item: item[1].figures[chief], reverse=group == "still")
            strips = [
                (f"{clip}: {chief} {outcome.figures[chief]:.3f}", outcome.strip)
                for clip, outcome in ranked
                if outcome.strip is not None
            ]
            write_sheets(strips, folder, re.sub(r"[^\w.=-]+", "_", f"{name}-{group}"))
    (folder / "accuracy.json").write_text(json.dumps(figures, indent=1))


def find_tasks(data: Path, groups: list[str], wanted: list[str], half: str | None) -> list[Task]:
    tasks = {
        f"{group}/{clip.name}": Task(group, HALVES[index % 2], clip)
        for group in groups
        for index, clip in enumerate((davis if group == "davis" else cdnet).find_clips(data / group))
    }
    return [tasks[name] for name in choose(list(tasks), wanted) if half in (None, tasks[name].half)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", metavar="DATA", type=Path)
    parser.add_argument("--presets", nargs="+", default=["default"], metavar="NAME")
    parser.add_argument(
        "--set", nargs="+", action="append", default=[], metavar="KEY=VALUE",
        help="add a variant of each preset with these settings; repeat for more variants",
    )  # fmt: skip
    parser.add_argument("--only-variants", action="store_true", help="skip the unchanged presets")
    parser.add_argument("--no-peers", action="store_true", help="skip MOG2 and KNN")
    parser.add_argument("--sets", nargs="+", choices=SETS, default=list(SETS))
    parser.add_argument("--clips", nargs="+", default=[], metavar="NAME")
    parser.add_argument("--half", choices=HALVES)
    parser.add_argument("--jobs", type=int, choices=range(1, 61), default=2, metavar="N")
    parser.add_argument("--out", type=Path, default=Path(__file__).parent / "results", metavar="DIR")
    options = parser.parse_args()

    variants = options.set if options.only_variants else [[], *options.set]
    configs = {
        " ".join([preset, *variant]): build_config(preset, None, variant)
        for preset in options.presets
        for variant in variants
    }
    methods = configs | dict.fromkeys(() if options.no_peers else SUBTRACTORS)
    tasks = find_tasks(options.data, options.sets, options.clips, options.half)
    if not tasks or not methods:
        parser.error("these options leave nothing to run")
    options.out.mkdir(parents=True, exist_ok=True)
    cv2.setNumThreads(1)
    for config in configs.values():
        warm_up(config)
    # The longest clips go first, so that the processes finish together.
    queue = sorted(range(len(tasks)), key=lambda index: -len(tasks[index].clip.pictures))
    work = in_processes(functools.partial(run_clip, methods=methods), [tasks[i] for i in queue], options.jobs)
    done = dict(zip(queue, track(work, len(tasks)), strict=True))
    outcomes = [(task, done[index]) for index, task in enumerate(tasks)]
    print(report(outcomes, methods))
    save(outcomes, methods, options.out)
    print(f"\nContact sheets and accuracy.json are in {options.out}")


if __name__ == "__main__":
    try:
        main()
    except StreamsegError as error:
        sys.exit(str(error))
