"""Change over time: the dates of roads and buildings, urban growth and exposure."""
