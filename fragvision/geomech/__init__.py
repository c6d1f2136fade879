"""Fracture toughness, rockburst and paste backfill, each a recipe for the table engine."""
