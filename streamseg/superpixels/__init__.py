"""SLIC superpixels, their statistics and their adjacency."""
