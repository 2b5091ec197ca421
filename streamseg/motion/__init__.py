"""Optical flow, the camera model and tracked points."""
