"""The networks. Each takes `contract.normalisation`'s scale, as NCHW with sides that are multiples of 32."""
