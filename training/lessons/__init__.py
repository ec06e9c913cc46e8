"""How each network learns, as Lightning modules."""
