"""Presets, keywords and the config file, as people really write them."""

import pickle
from pathlib import Path

import numpy as np
import pytest
import tomlkit
from hypothesis import given, settings
from hypothesis import strategies as st

from streamseg import Config, ConfigError, load_config
from streamseg.config import PRESETS

TRIANGLE = ((0.0, 0.0), (0.5, 0.0), (0.5, 0.25))
NUMBERS = [name for name, field in Config.model_fields.items() if field.annotation in (int, float)]


@pytest.fixture
def saved(tmp_path):
    def save(text):
        path = tmp_path / "settings.toml"
        path.write_bytes(text if isinstance(text, bytes) else text.encode())
        return path

    return save


def refusal(*config, **values):
    with pytest.raises(ConfigError) as caught:
        load_config(*config, **values)
    message = str(caught.value)
    assert message.isprintable()
    assert len(message) < 700
    return message


def test_keywords_win_over_the_file_and_the_file_over_the_preset(saved):
    path = saved('preset = "fast"\nsuperpixels = 500\nsensitivity = 0.7')
    config = load_config(path, sensitivity=0.2)
    assert (config.preset, config.superpixels, config.sensitivity) == ("fast", 500, 0.2)
    assert config.working_size == load_config(preset="fast").working_size < load_config().working_size
    other = load_config(path, preset="paper")
    assert other == load_config(preset="paper", superpixels=500, sensitivity=0.7)


def test_paper_has_the_published_constants():
    paper = load_config(preset="paper")
    assert (paper.superpixels, paper.lightness_weight) == (2000, 1)
    assert (paper.coarse_superpixels, paper.coarse_lightness_weight) == (50, 0.5)
    assert (paper.smoothing_contrast, paper.smoothing_reach, paper.boundary_sharpness) == (60, 0.99, 0.7)
    assert (paper.history, paper.hoof_bins, paper.hoof_threshold, paper.colour_threshold) == (3, 30, 1, 15)


@pytest.mark.parametrize("preset", PRESETS)
def test_overrides_survive_a_file_and_a_pickle(preset, saved, tmp_path):
    config = load_config(preset=preset, ignore=[TRIANGLE], ignore_mask=tmp_path / "é.png", clusters=False)
    assert config.overrides().keys() == {"preset", "ignore", "ignore_mask", "clusters"}
    assert load_config(saved(tomlkit.dumps(config.overrides()))) == config
    assert {pickle.loads(pickle.dumps(config)), load_config(config)} == {config}


@pytest.mark.parametrize(
    "text",
    [
        b"\xef\xbb\xbfsensitivity = 0.6\r\nclusters = false\r\n",
        "sensitivity = 0.6\rclusters = false",
        "# café\n\n\tsensitivity=0.6  # higher\nclusters = false\n\n",
        'sensitivity = "0.6"\nclusters = "False"',
    ],
)
def test_files_as_editors_save_them(text, saved):
    assert load_config(saved(text)) == load_config(sensitivity=0.6, clusters=False)


@pytest.mark.parametrize("ending", ["", "\n", "\r\nfps = 5\r\n"])
@pytest.mark.parametrize(
    "line",
    [
        "sensitivity = 0,6",
        "sensitivity: 0.6",
        "clusters = False",
        "preset = fast",
        "preset = \u201cfast\u201d",
        'preset = "fast',
        r'ignore_mask = "C:\Users\me\mask.png"',
        "history = 5",
    ],
)
def test_a_syntax_error_quotes_its_line(line, ending, saved):
    message = refusal(saved(f"# mine\nhistory = 4\n{line}{ending}"))
    assert f"`{line}`" in message
    assert "settings.toml" in message
    assert "UTF-8" not in message


def test_an_invisible_character_is_shown(saved):
    assert r"`fps\xa0= 5`" in refusal(saved("fps\u00a0= 5"))


@pytest.mark.parametrize("encoding", ["utf-16", "cp1252"])
def test_another_encoding_is_named_as_the_cause(encoding, saved):
    assert "UTF-8" in refusal(saved("# café\nfps = 5".encode(encoding)))


def test_files_that_cannot_be_configs(saved, tmp_path):
    assert "missing.toml" in refusal(tmp_path / "missing.toml")
    assert "cannot read" in refusal(tmp_path)
    assert "cannot read" in refusal("~no-such-user/a.toml")
    assert "not dict" in refusal({"fps": 5})
    assert "too deeply" in refusal(saved("ignore = " + "[" * 5000 + "]" * 5000))
    assert "too large" in refusal(saved("# padding\n" * 200_000))
    assert "[table]" in refusal(saved("[streamseg]\nfps = 5"))


def test_an_unknown_setting_is_named_with_the_nearest():
    assert refusal(Sensitivty=1) == "unknown setting 'Sensitivty' (did you mean 'sensitivity'?)"


@pytest.mark.parametrize("preset", ["quick", "", 1, True, ["fast"], {"fast": 1}, np.array(["fast", "paper"])])
def test_an_unknown_preset_lists_the_choices(preset):
    assert "default, fast, paper" in refusal(preset=preset)


@pytest.mark.parametrize("value", [True, np.False_, -1, 10**9, float("nan"), float("inf"), "high", None, [1]])
def test_every_number_refuses_what_is_not_in_its_range(value):
    for name in NUMBERS:
        assert refusal(**{name: value}).startswith(f"setting {name} = ")


def test_several_faults_are_named_once_each():
    message = refusal(fps=0, ignore=[[(5, 5), (6, 6), (7, 5)]], sensitivity=2)
    assert [message.count(f"setting {name}") for name in ("fps", "ignore", "sensitivity")] == [1, 1, 1]


def test_numpy_values_equal_plain_ones():
    plain = load_config(sensitivity=0.25, history=4, masks=False, ignore=[TRIANGLE], tracking="flow")
    for ignore in (np.array([TRIANGLE], np.float32), [np.array(TRIANGLE)], [list(np.array(TRIANGLE))]):
        values = {"sensitivity": np.float32(0.25), "history": np.uint8(4), "masks": np.False_}
        assert (
            load_config(preset=np.str_("default"), ignore=ignore, tracking=np.str_("flow"), **values) == plain
        )


def nested(depth):
    value = []
    for _ in range(depth):
        value = [value]
    return value


@pytest.mark.parametrize(
    "ignore",
    [
        TRIANGLE,
        [[TRIANGLE]],
        [[(0, 0), (640, 0), (640, 100)]],
        [[(0, 0), (1, 1)]],
        [[0, 0, 0.5, 0.5]],
        [[(0, 0), (True, 0), (1, 1)]],
        "top",
        [TRIANGLE] * 1001,
        pytest.param(nested(5000), id="deep"),
    ],
)
def test_bad_zones_are_told_the_form(ignore):
    assert "a list of polygons of [x, y] in 0..1" in refusal(ignore=ignore)


def test_where_the_ignore_image_is_looked_for(saved, tmp_path):
    assert load_config(saved('ignore_mask = "a/b.png"')).ignore_mask == tmp_path / "a" / "b.png"
    assert load_config(saved('ignore_mask = "~/b.png"')).ignore_mask == Path.home() / "b.png"
    assert load_config(ignore_mask="~/b.png").ignore_mask == Path.home() / "b.png"
    assert load_config(ignore_mask="b.png").ignore_mask == Path.cwd() / "b.png"
    assert load_config(saved('ignore_mask = "~no-such-user/b.png"')).ignore_mask.name == "b.png"


@pytest.mark.parametrize(
    ("text", "cause"),
    [('""', "path of an image"), ('" "', "path of an image"), ("3", "path of an image"),
     (r'"C:\temp\new.png"', "backslash"), (r'"a\u0000"', "control character")],
)  # fmt: skip
def test_a_path_that_cannot_be_meant_is_refused(text, cause, saved):
    message = refusal(saved(f"ignore_mask = {text}"))
    assert "ignore_mask" in message
    assert cause in message


@settings(derandomize=True, deadline=None, max_examples=200)
@given(
    st.sampled_from(sorted(Config.model_fields)),
    st.recursive(st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=8), st.lists),
)
def test_any_value_is_taken_or_refused_by_name(name, value):
    try:
        config, message = load_config(**{name: value}), None
    except ConfigError as error:
        config, message = None, str(error)
    assert name in message if config is None else load_config(config) == config
