"""Scores on labelled video, the methods to compare with, and timing."""
