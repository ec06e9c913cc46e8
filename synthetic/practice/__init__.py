"""Scraps of map in random styles, on which the road finder is trained. Lengths are in pixels."""
