"""Trees that are grown on gradients, from a table of bytes.

A *bin* stands for neighbouring values of a column, or for a category; bin 0 is unknown. A case's gradient and
hessian are scaled to whole numbers and *packed* in one int64, the gradient in the upper half. So one addition
adds both, and sums are the same in any order, on any number of threads.
"""
