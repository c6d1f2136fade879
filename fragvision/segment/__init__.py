"""Frames to label images: int32, 0 for no fragment, and fragments numbered from 1."""
