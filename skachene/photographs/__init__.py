"""From a photograph to a surface map of each fruit."""
