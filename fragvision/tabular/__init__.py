"""Small tables, as people keep them."""
