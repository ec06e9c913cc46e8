"""The version that outputs record. A test holds metadata.txt to it."""

VERSION = "0.1.0"
PROVIDER = "historical_recon"
