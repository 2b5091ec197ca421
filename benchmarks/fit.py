"""Fits every fitted number from labelled footage, and writes the packaged model.

DATA is laid out as for accuracy.py. The clips are dealt into folds by scene. In each round, each fold's model
runs the whole closed loop on fresh takes of the other folds' clips, and is fitted again to all that it has
recorded. So no clip has touched the model that `accuracy.py --folds OUT` scores it with. The packaged model
is fitted to what all the folds recorded. The same data and options give the same weights on one machine.
"""

import argparse
import json
import logging
import math
import sys
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from fitting import footage, takes
from fitting.footage import Footage
from fitting.recording import Samples, record
from fitting.training import fit_model, seed_model
from fitting.worth import worth
from threadpoolctl import threadpool_limits

from streamseg import StreamsegError, load_config, warm_up
from streamseg.evaluation.clips import in_processes
from streamseg.evaluation.tables import markdown
from streamseg.foreground.perceptron import PACKAGED

_FOLDS = 3
_WARM_UP = (0.1, 0.15, 0.3)
"""Shares of the takes in the first rounds, whose only use is a model good enough to record with."""
_FILMED = {"fixed": 3.0, "moving": 2.0, "davis": 1.5}
"""Takes of each clip in a round, where that is not one."""
_STAGED = {
    "frozen": (1 / 3, 0.6),
    "crowded": (1 / 10, 0.5),
    "seated": (1 / 8, 0.6),
    "generated": (1 / 4, 0.7),
    "convoy": (1, 0.9),
}
"""The other kinds of take: how many there are for each clip that suits, and the weight of one."""
_TEACHERS = 3
_WORTH_TAKES = 1200
"""The most takes on which the cues' worth is measured."""
_SHRUNKEN = 0.22
"""The share of the takes that are run at the working size of `fast`."""

Recorded = dict[str, Samples]


@dataclass(frozen=True)
class Take:
    seed: tuple[int, ...]
    model: Path
    kind: str
    """The function of `takes` that makes it."""
    clip: Footage
    donors: tuple[Footage, ...]


def run_take(take: Take) -> Recorded:
    rng = np.random.default_rng(take.seed)
    preset = "fast" if rng.random() < _SHRUNKEN else "default"
    config = load_config(preset=preset, model=take.model, clusters=False)
    weight = footage.SETS[take.clip.group] if take.kind == "filmed" else _STAGED[take.kind][1]
    sources = () if take.kind == "generated" else (take.clip, take.donors)
    logging.disable(logging.WARNING)  # A take of every 30th frame looks like a mistake in its timestamps.
    with threadpool_limits(1):
        return record(getattr(takes, take.kind)(rng, *sources), config, weight, rng)


def write_model(job: tuple[list[Recorded], Path, int]) -> None:
    recorded, path, teachers = job
    with threadpool_limits(1):
        fit_model(recorded, teachers).save(path)


def plan(clips: list[Footage], model: Path, seed: tuple[int, int], share: float) -> list[Take]:
    """One round's takes for one fold's model."""
    rng, donors = np.random.default_rng(seed), tuple(clip for clip in clips if clip.group == "davis")
    sources = [
        ("filmed", clip) for clip in clips for _ in range(int(_FILMED.get(clip.group, 1) + rng.random()))
    ]
    for kind, (rate, _) in _STAGED.items():
        pool = [clip for clip in clips if kind != "convoy" or clip.group == "drive"]
        sources += [
            (kind, pool[index]) for index in rng.permutation(len(pool))[: math.ceil(rate * len(pool))]
        ]
    chosen = rng.permutation(len(sources))[: max(round(share * len(sources)), 2)]
    return [Take((*seed, int(index)), model, *sources[index], donors) for index in chosen]


def fit(arguments: argparse.Namespace) -> None:
    out, jobs = arguments.out, arguments.jobs
    (out / "footage").mkdir(parents=True, exist_ok=True)
    found = [(name, clip, out / "footage") for name, clip in footage.find_clips(arguments.data)]
    if not found:
        sys.exit(f"{arguments.data} has none of the folders {', '.join(footage.SETS)}")
    clips = list(in_processes(footage.store, found, jobs))
    folds = footage.deal([clip.name for clip in clips], _FOLDS)
    paths = [out / f"fold-{fold}.json" for fold in range(_FOLDS)]
    listed = {name: paths[fold].name for name, fold in (folds | footage.cases(folds)).items()}
    (out / "folds.json").write_text(json.dumps(listed, indent=1, sort_keys=True))
    for path in paths:
        seed_model().save(path)
    warm_up(load_config(model=paths[0]))
    recorded: list[tuple[Take, Recorded]] = []
    for number, share in enumerate((*_WARM_UP, *[1.0] * arguments.rounds)):
        planned = [
            take
            for fold, path in enumerate(paths)
            for take in plan(
                [clip for clip in clips if folds[clip.name] != fold], path, (number, fold), share
            )
        ]
        recorded = recorded if number > len(_WARM_UP) else []
        recorded += zip(planned, in_processes(run_take, planned, jobs), strict=True)
        last = number + 1 == len(_WARM_UP) + arguments.rounds
        models = [
            (
                [samples for take, samples in recorded if path in (take.model, arguments.model)],
                path,
                _TEACHERS if last else 1,
            )
            for path in ([arguments.model, *paths] if last else paths)
        ]
        list(in_processes(write_model, models, jobs))
        print(f"Round {number + 1}: {len(planned)} takes", file=sys.stderr)
    if arguments.worth:
        with threadpool_limits(1):
            some = recorded[:: math.ceil(len(recorded) / _WORTH_TAKES)]
            rows = list(worth([(folds[take.clip.name], samples) for take, samples in some]))
        print(markdown(["perceptron", "without", "moving camera", "fixed camera"], rows))


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("data", type=Path, metavar="DATA")
    parser.add_argument(
        "--out", type=Path, required=True, help="a folder for the folds' models and 7 GB of frames"
    )
    parser.add_argument("--model", type=Path, default=PACKAGED, help="where the final model goes")
    parser.add_argument("--rounds", type=int, default=9, help="rounds after the three short first ones")
    parser.add_argument("--worth", action="store_true", help="also print what each group of cues is worth")
    parser.add_argument("--jobs", type=int, default=2)
    try:
        fit(parser.parse_args())
    except StreamsegError as error:
        sys.exit(str(error))


if __name__ == "__main__":
    main()
