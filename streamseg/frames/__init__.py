"""The working picture, its time, and the parts of it that are watched."""
