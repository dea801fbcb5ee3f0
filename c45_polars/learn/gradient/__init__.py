"""The gradient engine: one table of bins, and one grower that sees only gradients and hessians."""
