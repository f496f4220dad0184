"""Who makes the next batch."""
