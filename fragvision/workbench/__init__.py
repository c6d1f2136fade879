"""Photos that people upload, scale and correct, kept as they work."""
