"""Every accuracy measure on the labelled sets, beside OpenCV's MOG2, KNN and GSOC.

DATA holds any of davis/ and camvid/ in their own layouts, and fixed/, moving/, drive/, parallax/, followed/
and still/ in the CDnet layout. docs/evaluation.md defines the measures.
"""

import argparse
import contextlib
import json
import sys
from dataclasses import dataclass
from pathlib import Path

import cv2
from accuracy_cases import Case, CaseTally, find_cases
from accuracy_gsoc import gsoc
from accuracy_report import COLUMNS, Outcome, Sets, report, save
from accuracy_sheets import WorstFrames

from streamseg import Config, SourceError, StreamsegError, load_config, warm_up
from streamseg.cli.eval import track
from streamseg.cli.options import build_config
from streamseg.evaluation import camvid, cdnet, davis
from streamseg.evaluation.clips import Clip, choose, in_processes
from streamseg.evaluation.methods import SUBTRACTORS, Subtractor, annotated_results
from streamseg.evaluation.tallies import ObjectTally, Tally, score
from streamseg.evaluation.text import read_text

PEERS = (*SUBTRACTORS, "GSOC")
_CASE_FRAMES = 100
"""About a case's length, which is not known before it is read."""


@dataclass(frozen=True)
class Task:
    """One method on one clip."""

    method: str
    group: str
    clip: Clip | Case
    config: Config | None = None
    """None for a peer."""
    contrib: Path | None = None

    @property
    def length(self) -> int:
        return _CASE_FRAMES if isinstance(self.clip, Case) else len(self.clip.pictures)

    def cache(self, out: Path) -> tuple[Path, str]:
        """The file that keeps a peer's figures, and the footage that they must have come from."""
        source = self.clip.path if isinstance(self.clip, Case) else next(iter(self.clip.pictures.values()))
        path = out / "peers" / self.method / self.group / f"{self.clip.name}.json"
        return path, f"{source.resolve()}, {source.stat().st_size} bytes, {self.length} frames"


def run(task: Task) -> Outcome:
    clip, objects = task.clip, ObjectTally()
    with contextlib.ExitStack() as stack:
        method = task.config or Subtractor(
            stack.enter_context(gsoc(task.contrib)) if task.method == "GSOC" else SUBTRACTORS[task.method]()
        )
        if isinstance(clip, Case):
            frames, worst = clip.annotated_results(method), WorstFrames(0, task.length, nothing_moves=True)
        else:
            scored = [i for i, number in enumerate(clip.pictures) if number in (clip.labels or clip.boxes)]
            frames, worst = annotated_results(clip, method), WorstFrames(scored[0], scored[-1])
        if task.config is None:
            return Outcome(score(frames, tallies_for(task)))
        return Outcome(score(frames, [*tallies_for(task), objects, worst]), objects.verdicts, worst.strip())


def tallies_for(task: Task) -> list[Tally]:
    if isinstance(task.clip, Case):
        return [CaseTally(task.clip.name)]
    if task.group == "davis":
        return [davis.DavisTally(stability=False)]
    if task.group == "camvid":
        return [camvid.ClassTally(), camvid.ClusterTally()]
    return cdnet.tallies_for(task.clip)


def find_clips(options: argparse.Namespace) -> list[tuple[str, Clip | Case]]:
    """The chosen clips, each with its set."""
    present = [
        group for group in COLUMNS if (options.cases if group == "cases" else (options.data / group).is_dir())
    ]
    if not present:
        raise SourceError(f"{options.data} has none of the sets: {', '.join(COLUMNS)}")
    clips = {}
    for group in options.sets or present:
        if group == "cases":
            found = find_cases(options.cases or options.data / group)
        else:
            found = {"davis": davis, "camvid": camvid}.get(group, cdnet).find_clips(options.data / group)
        clips |= {f"{group}/{clip.name}": (group, clip) for clip in found}
    return [clips[name] for name in choose(list(clips), options.clips)]


def read_folds(folder: Path) -> dict[str, Path]:
    """The weights file for each SET/CLIP, or whole SET, that folds.json lists."""
    path = folder / "folds.json"
    try:
        return {name: folder / file for name, file in json.loads(read_text(path)).items()}
    except ValueError, TypeError, AttributeError:
        raise SourceError(f"{path} must be a JSON object that maps clips to file names") from None


def our_tasks(options: argparse.Namespace, clips: list[tuple[str, Clip | Case]]) -> list[Task]:
    folds, tasks = read_folds(options.folds) if options.folds else {}, []
    for preset in options.presets:
        for variant in options.set if options.only_variants else [[], *options.set]:
            config = build_config(preset, None, variant)
            warm_up(config)
            for group, clip in clips:
                model = folds.get(f"{group}/{clip.name}", folds.get(group))
                own = load_config(config, model=model) if model else config
                tasks.append(Task(" ".join([preset, *variant]), group, clip, own))
    if options.folds:
        packaged = [
            f"{group}/{clip.name}" for group, clip in clips if not {f"{group}/{clip.name}", group} & {*folds}
        ]
        print(f"Scored out of fold, but for: {', '.join(packaged) or 'none'}\n")
    return tasks


def cached(task: Task, out: Path) -> Outcome | None:
    path, source = task.cache(out)
    kept = json.loads(path.read_text()) if path.exists() else {}
    return Outcome(kept["figures"]) if kept.get("source") == source else None


def keep(task: Task, outcome: Outcome, out: Path) -> None:
    path, source = task.cache(out)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps({"source": source, "figures": outcome.figures}))


def parse() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("data", metavar="DATA", type=Path)
    add("--cases", type=Path, metavar="DIR", help="the folder of the eight cases")
    add("--sets", nargs="+", choices=COLUMNS, help="by default, all that are present")
    add("--clips", nargs="+", default=[], metavar="NAME", help="such as bear or fixed/highway")
    add("--presets", nargs="*", default=["default"], metavar="NAME", help="with no name, only the peers run")
    add(
        "--set", nargs="+", action="append", default=[], metavar="KEY=VALUE",
        help="add a variant of each preset with these settings; repeat for more variants",
    )  # fmt: skip
    add("--only-variants", action="store_true", help="skip the unchanged presets")
    add("--folds", type=Path, metavar="DIR", help="score each clip by the weights that DIR/folds.json names")
    add("--no-peers", action="store_true", help="run no peer; scores kept in --out are still shown")
    add("--contrib", type=Path, metavar="PYTHON", help="an interpreter with opencv-contrib, to run GSOC")
    add("--jobs", type=int, choices=range(1, 61), default=2, metavar="N")
    add("--out", type=Path, default=Path(__file__).parent / "results", metavar="DIR")
    return parser.parse_args()


def main() -> None:
    options = parse()
    cv2.setNumThreads(1)
    clips = find_clips(options)
    options.out.mkdir(parents=True, exist_ok=True)
    tasks = our_tasks(options, clips)
    tasks += [
        Task(peer, group, clip, contrib=options.contrib)
        for peer in PEERS
        for group, clip in clips
        if group != "followed"  # A subtractor gives no ids.
    ]
    outcomes = [None if task.config else cached(task, options.out) for task in tasks]
    peers = () if options.no_peers else PEERS if options.contrib else SUBTRACTORS
    queue = [i for i, task in enumerate(tasks) if not outcomes[i] and (task.config or task.method in peers)]
    queue.sort(key=lambda index: -tasks[index].length)  # so that the processes finish together
    work = in_processes(run, [tasks[index] for index in queue], options.jobs)
    for index, outcome in zip(queue, track(work, len(queue)), strict=True):
        outcomes[index] = outcome
        if tasks[index].config is None:
            keep(tasks[index], outcome, options.out)

    partial = {
        (task.method, task.group) for task, outcome in zip(tasks, outcomes, strict=True) if not outcome
    }
    methods: dict[str, Sets] = {}
    for task, outcome in zip(tasks, outcomes, strict=True):
        if (task.method, task.group) not in partial:
            methods.setdefault(task.method, {}).setdefault(task.group, {})[task.clip.name] = outcome
    if not methods:
        sys.exit("these options leave nothing to run")
    print(report(methods))
    save(methods, options.out)
    print(f"\nContact sheets and accuracy.json are in {options.out}")


if __name__ == "__main__":
    try:
        main()
    except StreamsegError as error:
        sys.exit(str(error))
