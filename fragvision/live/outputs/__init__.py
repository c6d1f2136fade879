"""What the plant reads. Each output runs in its own thread, so a dead one holds nothing up."""
