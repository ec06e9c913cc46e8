"""Placing scans and photographs: control points, transforms, matching, neatlines and mosaics."""
