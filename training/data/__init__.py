"""From folders of tiles to batches of crops."""
