"""A file on the page: its analysis under the command's settings, and under those that the page has chosen."""

import time
from concurrent.futures import Executor
from contextlib import closing
from dataclasses import replace
from typing import Any, Self

from ...config import Config, load_config
from ...config.zones import ZoneSettings
from ...result import Result
from ...segmenter import Segmenter
from ...sources import SourceOptions
from ...sources.address import Address
from ...stream import Stream
from ..channel import Channel, reason
from .analysis import Analysis
from .store import Store
from .tally import Tally

_SETTLE = 0.3
"""Seconds that a new analysis waits to begin, as a slider that is being dragged will replace it."""
_POLL = 0.1


class Recording(Channel):
    """Changed settings never reach the stream, whose outputs must follow one config from first to last.

    The file is segmented again for the page instead, on `analyser`.
    """

    def __init__(
        self,
        name: str,
        address: Address,
        config: Config,
        options: SourceOptions,
        store: Store,
        analyser: Executor,
    ) -> None:
        super().__init__(name)
        self.address, self.options = replace(address, reread=True), options
        self._config, self._store, self._analyser = config, store, analyser
        self.original = self.analysis = Analysis(store, config)
        self._tally = Tally(store, self.analysis, config)

    @property
    def config(self) -> Config:
        return self._config

    @property
    def tally(self) -> Tally:
        # A slow program may write its last result well after the stream has ended.
        if self._tally.closed and self._tally.reached < self.analysis.reached:
            self._count_again()
        return self._tally

    def configure(self, **settings: Any) -> None:
        config = load_config(self._config, **settings)
        Segmenter(config=config)  # Refuses what only a Segmenter can check, such as a mask that has gone.
        self._config, before = config, self.analysis
        if _same_objects(config, self.original.config):
            self.analysis = self.original
        elif not _same_objects(config, before.config):
            self.analysis = Analysis(self._store, config)
            self._analyser.submit(self._analyse, self.analysis, time.monotonic() + _SETTLE)
        if before not in (self.analysis, self.original):
            before.abandoned = True
            self._analyser.submit(before.discard)
        self._count_again()

    def attach(self, stream: Stream) -> Self:
        self.original.attach(stream)
        return self

    def write(self, result: Result) -> None:
        self.original.write(result)

    def close(self) -> None:
        self.original.close()

    def abandon(self) -> None:
        """Stop all work for the page."""
        self.original.abandoned = self.analysis.abandoned = True

    def _count_again(self) -> None:
        self._tally.discard()
        self._tally = Tally(self._store, self.analysis, self._config)

    def _analyse(self, analysis: Analysis, due: float) -> None:
        time.sleep(max(due - time.monotonic(), 0))
        if analysis.abandoned:
            return
        try:
            with Stream(self.address, analysis.config, self.options) as stream, closing(analysis):
                analysis.attach(stream)
                while not (stream.finished or analysis.abandoned):
                    if result := stream.read(_POLL):
                        analysis.write(result)
        except Exception as error:
            analysis.error = reason(error)


def _same_objects(config: Config, other: Config) -> bool:
    """Whether the two differ in nothing but how events are found."""
    ignored = set(ZoneSettings.model_fields)
    return config.model_dump(exclude=ignored) == other.model_dump(exclude=ignored)
