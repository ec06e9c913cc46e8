"""The adaptive method: align the roads to a sheet, learn its road symbol, and weigh the evidence on the network."""
