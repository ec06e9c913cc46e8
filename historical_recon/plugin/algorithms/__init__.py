"""Each algorithm's description and parameters. Its work is in the module of the same name in `jobs`."""
