"""Fits every fitted number from labelled footage, and writes the packaged model.

DATA is laid out as for accuracy.py. The clips are dealt into folds by scene. In each round, each fold's model
runs the whole closed loop on fresh takes of the other folds' clips, and is fitted again to all that it has
recorded. So no clip has touched the model that `accuracy.py --folds OUT` scores it with. The packaged model
is fitted to what all the folds recorded. The same data and options give the same weights on one machine.
"""

import argparse
import json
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
_WARM_UP = (0.12, 0.2)
"""Shares of the takes in the first rounds, whose only use is a model good enough to record with."""
_GENERATED, _GENERATED_WEIGHT = 32, 0.7
"""Takes of generated scenes for each fold in a round, and the weight of each."""
_FROZEN, _FROZEN_WEIGHT = 4, 0.8
"""One clip in this many also lends a picture as a fixed camera's view; and the weight of that take."""
_SHRUNKEN = 0.22
"""The share of the takes that are run at the working size of `fast`."""

Recorded = dict[str, Samples]


@dataclass(frozen=True)
class Take:
    seed: tuple[int, ...]
    model: Path
    clip: Footage | None
    """None for a generated scene."""
    donors: tuple[Footage, ...]
    frozen: bool


def run_take(take: Take) -> Recorded:
    rng = np.random.default_rng(take.seed)
    preset = "fast" if rng.random() < _SHRUNKEN else "default"
    config = load_config(preset=preset, model=take.model, clusters=False)
    with threadpool_limits(1):
        if take.clip is None:
            return record(takes.generated(rng), config, _GENERATED_WEIGHT, rng)
        if take.frozen:
            return record(takes.frozen(rng, take.clip, take.donors), config, _FROZEN_WEIGHT, rng)
        return record(takes.filmed(rng, take.clip, take.donors), config, footage.SETS[take.clip.group], rng)


def write_model(job: tuple[list[Recorded], Path]) -> None:
    with threadpool_limits(1):
        fit_model(job[0]).save(job[1])


def plan(clips: list[Footage], model: Path, seed: tuple[int, int], share: float) -> list[Take]:
    """One round's takes for one fold's model."""
    donors = tuple(clip for clip in clips if clip.group == "davis")
    sources = [(clip, False) for clip in (*clips, *[None] * _GENERATED)]
    sources += [(clip, True) for clip in clips[seed[0] % _FROZEN :: _FROZEN]]
    chosen = np.random.default_rng(seed).permutation(len(sources))[: max(round(share * len(sources)), 2)]
    return [
        Take((*seed, int(index)), model, sources[index][0], donors, sources[index][1]) for index in chosen
    ]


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
        models = [([samples for take, samples in recorded if take.model == path], path) for path in paths]
        if number + 1 == len(_WARM_UP) + arguments.rounds:
            models.insert(0, ([samples for _, samples in recorded], arguments.model))
        list(in_processes(write_model, models, jobs))
        print(f"Round {number + 1}: {len(planned)} takes", file=sys.stderr)
    if arguments.worth:
        with threadpool_limits(1):
            rows = list(worth([(take.clip and folds[take.clip.name], samples) for take, samples in recorded]))
        print(markdown(["perceptron", "without", "held-out loss"], rows))


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("data", type=Path, metavar="DATA")
    parser.add_argument(
        "--out", type=Path, required=True, help="a folder for the folds' models and 7 GB of frames"
    )
    parser.add_argument("--model", type=Path, default=PACKAGED, help="where the final model goes")
    parser.add_argument("--rounds", type=int, default=3, help="rounds after the two short first ones")
    parser.add_argument("--worth", action="store_true", help="also print what each group of cues is worth")
    parser.add_argument("--jobs", type=int, default=2)
    try:
        fit(parser.parse_args())
    except StreamsegError as error:
        sys.exit(str(error))


if __name__ == "__main__":
    main()
