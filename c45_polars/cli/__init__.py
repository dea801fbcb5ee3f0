"""The `c45` command."""
