"""Aerial photographs: training tiles, the tiled engine, colour and footprints."""
