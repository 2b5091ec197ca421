"""The fitted part of the masks: four small perceptrons, each of which turns named cues into log-odds."""

import functools
import itertools
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import orjson

from .._support.jit import kernel
from ..errors import ConfigError

PACKAGED = Path(__file__).with_name("model.json")
"""Written by benchmarks/fit.py."""
_BLOCK = 1024
"""Samples that pass through a layer together, so that they stay in the processor's cache."""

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
            values = np.array([cues[name] for name in self.inputs], np.float32)
        except KeyError as error:
            raise ConfigError(f"setting model: it reads the cue {error}, which is not measured") from None
        odds = _layer(self.direct, values, rectified=False)
        for layer in self.layers:
            values = _layer(layer, values, rectified=layer is not self.layers[-1])
        return odds[0] + values[0] if self.layers else odds[0]


class Model(NamedTuple):
    """The four decisions, in the order in which they are made."""

    motion: Perceptron
    """Whether a superpixel is seen to move or to have changed."""
    context: Perceptron
    """Whether it is part of a moving thing, given the others and earlier frames."""
    pixel: Perceptron
    """Whether a pixel is."""
    object: Perceptron
    """Whether a tracked region is a moving thing."""

    def save(self, path: Path) -> None:
        """Write it as JSON, one perceptron to a line."""
        lines = (
            b'"%s": %s' % (name.encode(), orjson.dumps(vars(stage), option=orjson.OPT_SERIALIZE_NUMPY))
            for name, stage in self._asdict().items()
        )
        path.write_bytes(b"{\n" + b",\n".join(lines) + b"\n}\n")


def load_model(path: Path | None = None) -> Model:
    """The model in a file, by default the packaged one."""
    try:
        return _parse((path or PACKAGED).read_bytes())
    except OSError as error:
        raise ConfigError(f"setting model: cannot read {path}: {error.strerror}") from None
    except (ValueError, TypeError, LookupError):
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


def _layer(weights: np.ndarray, values: np.ndarray, *, rectified: bool) -> np.ndarray:
    outputs = np.empty((len(weights), values.shape[1]), np.float32)
    _apply(weights, values, np.float32(0 if rectified else -1e30), outputs)
    return outputs


@kernel
def _apply(layer: np.ndarray, values: np.ndarray, floor: np.float32, outputs: np.ndarray) -> None:
    inputs, count = values.shape
    last = inputs - 1
    for start in range(0, count, _BLOCK):
        end = min(start + _BLOCK, count)
        for unit in range(len(layer)):
            weights, sums = layer[unit], outputs[unit, start:end]
            for n in range(len(sums)):
                sums[n] = weights[inputs]
            for i in range(0, inputs, 4):
                a, b = values[i, start:end], values[min(i + 1, last), start:end]
                c, d = values[min(i + 2, last), start:end], values[min(i + 3, last), start:end]
                p, q = weights[i], weights[min(i + 1, last)] * np.float32(i + 1 < inputs)
                r = weights[min(i + 2, last)] * np.float32(i + 2 < inputs)
                s = weights[min(i + 3, last)] * np.float32(i + 3 < inputs)
                for n in range(len(sums)):
                    sums[n] += p * a[n] + q * b[n] + r * c[n] + s * d[n]
            for n in range(len(sums)):
                sums[n] = max(sums[n], floor)
