"""One tree for a number, from the grower of `gradient`."""
