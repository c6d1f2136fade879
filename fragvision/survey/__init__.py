"""Files of one outing, each with its own scale and region, measured into a sample."""
