"""What is to be done for each source."""

import os
import re
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from ..config import Config
from ..config.file import from_home
from ..errors import SourceError
from ..sinks import Sink
from ..sinks.outputs import Outputs
from ..sources import Source, SourceOptions
from ..sources.address import STDIN, Address, Kind, locate
from ..stream import Stream
from .guard import check_apart
from .job import Job


@dataclass(frozen=True)
class Plan:
    """One source's work, in a form that can be sent to another machine."""

    name: str
    source: Address | Source | SourceError = field(repr=False)
    config: Config
    options: SourceOptions
    outputs: Outputs

    @property
    def can_wait(self) -> bool:
        """Whether nothing is lost if it starts later."""
        on_disk = isinstance(self.source, Address) and self.source.kind in (Kind.FILE, Kind.IMAGES)
        return on_disk and not self.options.drop

    def job(self, watch: Callable[[Stream], Sink] | None = None) -> Job:
        """`watch` makes one more sink as soon as there is a stream, as a preview does."""
        extra: list[Sink] = []
        taps, config = self.outputs.taps(), self.config
        if config.masks and not (watch or self.outputs.need_clusters):  # Nothing else depends on them.
            config = config.model_copy(update={"clusters": False})

        def start() -> Stream:
            if isinstance(self.source, SourceError):
                raise self.source
            self.outputs.check()  # An output that cannot be written fails before any work.
            stream = Stream(self.source, config, self.options, list(taps.values()))
            if watch:
                extra.append(watch(stream))
            return stream

        def sinks(stream: Stream) -> list[Sink]:
            own = self.outputs.sinks(stream.fps, endless=stream.piped, taps=taps, options=self.options)
            return [*own, *extra]

        return Job(self.name, start, sinks)


def make_plans(
    sources: Sequence[Source],
    config: Config,
    options: SourceOptions,
    outputs: Outputs,
    config_file: object = None,
) -> list[Plan]:
    """Give each source its outputs, having checked that none replaces an input or another output.

    `config_file` is where `config` came from, if that is a path.
    """
    found: list[Any] = []
    for source in sources:
        try:
            found.append(locate(source, options) or source)
        except SourceError as error:
            found.append(SourceError(str(error)))
    addresses = [source for source in found if isinstance(source, Address)]
    if addresses.count(STDIN) > 1:
        raise SourceError("only one source can be stdin")
    names = [s.name if isinstance(s, Address) else f"source {place}" for place, s in enumerate(found, 1)]
    labels = [
        _label(s) if isinstance(s, Address) else name.replace(" ", "-")
        for s, name in zip(found, names, strict=True)
    ]
    plans = [
        Plan(name, source, config, options, outputs.named(label))
        for source, name, label in zip(found, names, _distinct(labels), strict=True)
    ]
    settings = [value for model in (config, options) for _, value in model if isinstance(value, Path)]
    if isinstance(config_file, str | os.PathLike):
        settings.append(from_home(config_file))
    check_apart([plan.outputs for plan in plans], addresses, settings)
    return plans


def _distinct(labels: Sequence[str]) -> list[str]:
    """Labels that coincide get their place in the list added, as often as it takes."""
    uses = Counter(label.casefold() for label in labels)
    taken, distinct = set(uses), []
    for place, label in enumerate(labels, 1):
        if uses[label.casefold()] > 1:
            while label.casefold() in taken:
                label = f"{label}-{place}"
            taken.add(label.casefold())
        distinct.append(label)
    return distinct


def _label(address: Address) -> str:
    """What `{name}` stands for."""
    if address.kind is Kind.IMAGES:
        return address.files[0].parent.resolve().name
    if address.files:
        return Path(address.name).stem
    return re.sub(r"[^\w.]+", "-", address.name.rpartition("://")[2]).strip("-.")[:80]
