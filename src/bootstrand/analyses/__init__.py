"""One package per kind of analysis: its `settings` and its `steps`."""
