"""Config files of earlier versions."""

import tomllib
from pathlib import Path

import pytest

from streamseg import Config, ConfigError, load_config

VERSION_1 = Path(__file__).with_name("version-1.toml")


def test_every_key_of_version_1_is_kept_or_named_in_the_log(caplog):
    written, config = tomllib.loads(VERSION_1.read_text()), load_config(VERSION_1)
    assert config.ignore_mask == VERSION_1.with_name(written.pop("ignore_mask"))
    assert config.masking == "energy"
    loaded = config.model_dump(mode="json")
    for key, value in written.items():
        assert loaded[key] == value if key in Config.model_fields else key in caplog.text


@pytest.mark.parametrize(("preset", "cues", "masking"), [("paper", True, "cues"), ("fast", False, "energy")])
def test_motion_cues_chooses_the_masking(preset, cues, masking):
    assert load_config(preset=preset, motion_cues=cues).masking == masking


def test_a_wrong_old_value_names_the_new_setting():
    with pytest.raises(ConfigError, match="masking"):
        load_config(motion_cues="no")


def test_todays_settings_load_in_silence(caplog):
    load_config(**load_config().model_dump())
    assert not caplog.records
