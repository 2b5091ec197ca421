"""The fitted part of the masks: five small perceptrons, each of which turns named cues into log-odds."""

import functools
import itertools
from collections.abc import Collection, Mapping
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import orjson

from .._support.jit import kernel
from .._support.patches import SIDE, load, store
from ..errors import ConfigError

PACKAGED = Path(__file__).with_name("model.json")
"""Written by benchmarks/fit.py."""
_BLOCK = SIDE * SIDE
"""Samples that pass through the layers together, in vector registers."""

Cues = dict[str, np.ndarray]
"""Named measurements, each of shape (N,)."""


@dataclass(frozen=True, eq=False)
class Perceptron:
    """Affine layers with a rectifier between each two. The last has one output.

    A plain weighted sum of the cues is added to that, so the layers need only say where such a sum is wrong.
    """

    inputs: tuple[str, ...]
    layers: tuple[np.ndarray, ...]
    """Each float32 (outputs, inputs + 1), with the bias in its last column."""
    direct: np.ndarray
    """float32 (1, inputs + 1): the plain sum's weights and bias."""

    def __call__(self, cues: Mapping[str, np.ndarray]) -> np.ndarray:
        """float32 (N,) log-odds."""
        try:
            table = tabulate(cues, self.inputs)
        except KeyError as error:
            raise ConfigError(f"setting model: it reads the cue {error}, which is not measured") from None
        weights, spans = self._units
        odds = np.empty(table.shape[1] + _BLOCK, np.float32)
        _evaluate(table, weights, spans, np.zeros((weights.shape[1], _BLOCK), np.float32), odds)
        return odds[: table.shape[1]]

    @functools.cached_property
    def _units(self) -> tuple[np.ndarray, np.ndarray]:
        """Each unit's weights over the inputs and all units, with its bias last, and the span that it reads.

        Units come in pairs of one span. The last is the output, which takes in the plain sum.
        """
        inputs, hidden = len(self.inputs), self.layers[:-1]
        starts = np.cumsum([0, inputs, *(len(layer) + len(layer) % 2 for layer in hidden)]).tolist()
        weights = np.zeros((starts[-1] - inputs + 2, starts[-1] + 2), np.float32)
        spans = np.zeros((len(weights), 2), np.int64)
        for layer, first, end in zip(self.layers, starts, starts[1:], strict=False):
            units = slice(end - inputs, end - inputs + len(layer))
            weights[units, first : first + layer.shape[1] - 1], weights[units, -1] = (
                layer[:, :-1],
                layer[:, -1],
            )
            spans[units] = first, end
        weights[-2, [*range(inputs), -1]] += self.direct[0]
        spans[-2] = 0, starts[-1]
        return weights, spans


def constants(count: int, **values: float) -> Cues:
    """Cues that have one value for all `count` samples."""
    table = np.array(list(values.values()), np.float32).repeat(count)
    return dict(zip(values, table.reshape(len(values), count), strict=True))


def tabulate(cues: Mapping[str, np.ndarray], names: Collection[str]) -> np.ndarray:
    """float32 (len(names), N): those cues as rows."""
    return np.concatenate([cues[name] for name in names], dtype=np.float32).reshape(len(names), -1)


class Model(NamedTuple):
    """The five decisions, in the order in which they are made."""

    motion: Perceptron
    """Whether a superpixel is seen to move or to have changed."""
    context: Perceptron
    """Whether it is part of a moving thing, given the others and earlier frames."""
    pixel: Perceptron
    """Whether a pixel is."""
    object: Perceptron
    """Whether a tracked region is a moving thing."""
    confidence: Perceptron
    """Whether most of an object's pixels are on one."""

    def save(self, path: Path) -> None:
        """Write it as JSON, one perceptron to a line."""
        lines = (
            b'"%s": %s' % (name.encode(), orjson.dumps(asdict(stage), option=orjson.OPT_SERIALIZE_NUMPY))
            for name, stage in self._asdict().items()
        )
        path.write_bytes(b"{\n" + b",\n".join(lines) + b"\n}\n")


def load_model(path: Path | None = None) -> Model:
    """The model in a file, by default the packaged one."""
    try:
        return _parse((path or PACKAGED).read_bytes())
    except OSError as error:
        raise ConfigError(f"setting model: cannot read {path}: {error.strerror}") from None
    except ValueError, TypeError, LookupError:
        raise ConfigError(f"setting model: {path} was not written by benchmarks/fit.py") from None


@functools.lru_cache(maxsize=4)
def _parse(text: bytes) -> Model:
    stages = orjson.loads(text)
    return Model(*(_perceptron(**stages[name]) for name in Model._fields))


def _perceptron(inputs: list[str], layers: list[Any], direct: list[Any]) -> Perceptron:
    arrays = tuple(np.array(layer, np.float32) for layer in layers)
    sizes = [len(inputs), *map(len, arrays[:-1]), 1]
    if arrays and [array.shape for array in arrays] != [(b, a + 1) for a, b in itertools.pairwise(sizes)]:
        raise ValueError("the layers do not fit together")
    return Perceptron(tuple(inputs), arrays, np.array(direct, np.float32).reshape(1, len(inputs) + 1))


@kernel
def _evaluate(
    table: np.ndarray, weights: np.ndarray, spans: np.ndarray, values: np.ndarray, odds: np.ndarray
) -> None:
    """A block of samples at a time: its `values` are a row for each input, and then one for each unit."""
    inputs, count = table.shape
    patches = values.reshape(len(values) * SIDE, SIDE)
    for start in range(0, count, _BLOCK):
        for i in range(inputs):
            source, into = table[i, start : start + _BLOCK], values[i]
            for n in range(len(source)):
                into[n] = source[n]
        for unit in range(0, len(weights), 2):
            zero = load(patches, 0, 0) * np.float32(0)
            first, second = zero + weights[unit, -1], zero + weights[unit + 1, -1]
            for i in range(spans[unit, 0], spans[unit, 1]):
                patch, at = load(patches, i * SIDE, 0), np.uint64(i)
                first, second = first + patch * weights[unit, at], second + patch * weights[unit + 1, at]
            if unit + 2 < len(weights):
                first, second = (
                    (first + abs(first)) * np.float32(0.5),
                    (second + abs(second)) * np.float32(0.5),
                )
            store(patches, (inputs + unit) * SIDE, 0, first)
            store(patches, (inputs + unit + 1) * SIDE, 0, second)
        output, result = values[-2], odds[start : start + _BLOCK]
        for n in range(_BLOCK):
            result[n] = output[n]
