"""Reviewing a recording: its results are kept on disk, and its frames are decoded again when shown."""
