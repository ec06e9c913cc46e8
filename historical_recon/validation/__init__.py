"""Metrics, as plain results."""
