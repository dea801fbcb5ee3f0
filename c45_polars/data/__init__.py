"""From frames and files to arrays of codes."""
