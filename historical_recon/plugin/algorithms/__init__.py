"""One thin file per algorithm: it declares, checks and delegates."""
