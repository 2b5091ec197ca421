"""`streamseg warmup`."""

import time
from importlib.util import find_spec

import typer

from .options import ConfigOption, PresetOption, SetOption, build_config


def warmup(preset: PresetOption = None, config: ConfigOption = None, settings: SetOption = None) -> None:
    """Compile the kernels ahead of time.

    Without options, this covers every preset.
    """
    from ..config import PRESETS
    from ..warmup import warm_up

    usable = [name for name in PRESETS if name != "paper" or find_spec("maxflow")]
    for name in [preset] if preset or config or settings else usable:
        chosen, start = build_config(name, config, settings), time.perf_counter()
        typer.echo(f"Compiling {chosen.preset} ... ", nl=False)
        warm_up(chosen)
        typer.echo(f"ready in {time.perf_counter() - start:.1f} s")
