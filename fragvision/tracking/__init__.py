"""Frames in order of time to looks and readings, alike for a recording and a live camera."""
