"""A study: its settings, its trial schedule and its store."""
