"""Settings of version 1 of the config file, as today's."""

import logging
from typing import Any

from ..errors import ConfigError

_DROPPED = (
    "rigidity",
    "background_model",
    "colour_model",
    "feedback",
    "verification",
    "merge_objects",
    "coarse_lightness_range",
    "hoof_distance",
    "empty_hoof",
)
"""These served an experiment, or stages that have gone or that a fitted model now weighs."""


def migrate(values: dict[str, Any]) -> dict[str, Any]:
    """The values with old keys mapped or dropped. The log says which."""
    values, log = dict(values), logging.getLogger("streamseg")
    if "motion_cues" in values:
        if not isinstance(cues := values.pop("motion_cues"), bool):
            raise ConfigError('setting motion_cues is now masking, which takes "cues" or "energy"')
        log.warning(
            'Setting motion_cues is now masking = "%s".',
            values.setdefault("masking", "cues" if cues else "energy"),
        )
    if dropped := [key for key in _DROPPED if key in values]:
        log.warning("These settings have no effect any more, and can be removed: %s.", ", ".join(dropped))
    return {key: value for key, value in values.items() if key not in _DROPPED}
