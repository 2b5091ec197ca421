"""Clusters of tracked points, from HOOF histories and superpixels."""
