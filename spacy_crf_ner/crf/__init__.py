"""A linear-chain CRF on packed rows. Tensors only: nothing here knows of spaCy."""
