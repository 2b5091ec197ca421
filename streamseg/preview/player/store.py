"""A temporary database that holds the results of all recordings, so that they take no memory."""

import itertools
import sqlite3
import threading
from typing import Any

_LARGEST = 4 << 30
"""Bytes that the database may grow to."""
_PAGE = 4096
_BATCH = 500
_SCHEMA = f"""
PRAGMA page_size = {_PAGE};
PRAGMA max_page_count = {_LARGEST // _PAGE};
PRAGMA journal_mode = MEMORY;
CREATE TABLE frames (owner INTEGER, time REAL, objects BLOB, fields BLOB);
CREATE INDEX frames_by_time ON frames (owner, time);
CREATE TABLE events (owner INTEGER, time REAL, event BLOB, counts BLOB);
CREATE INDEX events_by_time ON events (owner, time);
"""


class Store:
    """Safe from any thread. Each row belongs to an `owner`. A full store raises `sqlite3.Error`."""

    def __init__(self) -> None:
        # With no name, SQLite makes a file that only this process can reach and that ends with it.
        self._database = sqlite3.connect("", isolation_level=None, check_same_thread=False)
        self._database.executescript(_SCHEMA)
        self._lock = threading.Lock()
        self._owners = itertools.count()

    def new_owner(self) -> int:
        return next(self._owners)

    def run(self, statement: str, *values: Any) -> list[Any]:
        with self._lock:
            return self._database.execute(statement, values).fetchall()

    def forget(self, owner: int) -> None:
        """Delete in batches, as a statement holds the lock, and its journal takes memory."""
        for table in ("frames", "events"):
            rows = f"SELECT rowid FROM {table} WHERE owner = ? LIMIT {_BATCH}"
            while self.run(rows, owner):
                self.run(f"DELETE FROM {table} WHERE rowid IN ({rows})", owner)

    def close(self) -> None:
        with self._lock:
            self._database.close()
