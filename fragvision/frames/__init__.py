"""Files to frames: (H, W, 3) uint8 RGB arrays, upright as a viewer shows them."""
