"""`streamseg warmup`."""

import time

import typer

from .options import ConfigOption, PresetOption, SetOption, build_config


def warmup(preset: PresetOption = None, config: ConfigOption = None, settings: SetOption = None) -> None:
    """Compile the kernels ahead of time.

    Without options, this covers every preset.
    """
    from ..config import PRESETS
    from ..warmup import warm_up

    for name in [preset] if preset or config or settings else PRESETS:
        chosen, start = build_config(name, config, settings), time.perf_counter()
        typer.echo(f"Compiling {chosen.preset} ... ", nl=False)
        warm_up(chosen)
        typer.echo(f"ready in {time.perf_counter() - start:.1f} s")
