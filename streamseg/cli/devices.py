"""`streamseg devices`."""

import typer


def devices() -> None:
    """List the cameras. Give `streamseg run` a camera's number or name."""
    from ..sources.cameras import list_cameras

    cameras = list_cameras()
    for camera in cameras:
        typer.echo(f"{camera.number}\t{camera.description}\t{camera.device}")
    if not cameras:
        typer.echo("No camera found.", err=True)
