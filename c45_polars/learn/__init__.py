"""Learning: drives the kernels and turns their arrays into models."""
