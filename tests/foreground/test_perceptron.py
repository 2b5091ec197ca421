"""The fitted model: its arithmetic and its file."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from streamseg import ConfigError, Segmenter
from streamseg.foreground.perceptron import PACKAGED, Perceptron, load_model


@settings(derandomize=True, deadline=None, max_examples=40, database=None)
@given(st.lists(st.integers(1, 11), min_size=1, max_size=3), st.sampled_from([0, 1, 17, 256, 600]))
def test_a_perceptron_equals_matrix_products(sizes, count):
    rng = np.random.default_rng(0)
    layers = [
        rng.standard_normal((b, a + 1), np.float32) for a, b in zip(sizes, [*sizes[1:], 1], strict=True)
    ]
    direct, cues = (
        rng.standard_normal(shape, np.float32) for shape in ((1, sizes[0] + 1), (sizes[0], count))
    )
    names = tuple(map(str, range(sizes[0])))
    values = cues
    for layer in layers:
        odds = layer[:, :-1] @ values + layer[:, -1:]
        values = np.maximum(odds, 0)
    expected = odds + direct[:, :-1] @ cues + direct[:, -1:]
    found = Perceptron(names, tuple(layers), direct)(dict(zip(names, cues, strict=True)))
    np.testing.assert_allclose(found, expected[0], atol=1e-3)


def test_the_packaged_model_is_small_and_saves_as_it_was_read(tmp_path):
    model = load_model()
    assert 1000 < sum(layer.size for stage in model for layer in (*stage.layers, stage.direct)) < 5000
    model.pixel(dict.fromkeys(model.pixel.inputs, np.zeros(3, np.uint8)))
    model.save(tmp_path / "copy.json")
    assert (tmp_path / "copy.json").read_bytes() == PACKAGED.read_bytes()


@pytest.mark.parametrize(
    "text", [None, "", "[]", "{}", PACKAGED.read_text().replace('"speed",', "", 1)], ids=range(5)
)
def test_a_file_that_is_no_model_is_refused_by_name(text, tmp_path):
    if text is not None:
        (tmp_path / "mine.json").write_text(text)
    with pytest.raises(ConfigError, match=r"model.*mine\.json"):
        Segmenter(model=tmp_path / "mine.json")
