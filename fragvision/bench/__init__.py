"""Measure the speed of the whole pipeline on this machine."""
