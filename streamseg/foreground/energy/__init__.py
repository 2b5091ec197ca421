"""The `paper` preset's masks: motion boundaries, colour mixtures and a graph cut."""
