"""The exceptions that streamseg raises on purpose. Each message is one line for the user."""


class StreamsegError(Exception):
    """Base of every error below."""


class ConfigError(StreamsegError, ValueError):
    """An unknown preset or setting, a value out of range, or an unreadable config file."""


class FrameError(StreamsegError, ValueError):
    """A frame or timestamp of the wrong type, shape or size."""


class SourceError(StreamsegError):
    """A file, camera, stream or data set that cannot be read."""


class OutputError(StreamsegError):
    """An output that cannot or must not be written."""
