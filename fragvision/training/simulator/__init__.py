"""Simulated piles and belts, with exact labels and true sieve sizes. Needs no torch."""
