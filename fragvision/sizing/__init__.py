"""Fragments to a size curve."""
