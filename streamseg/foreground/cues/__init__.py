"""The `default` preset's masks: measured cues, weighed by a fitted model."""
