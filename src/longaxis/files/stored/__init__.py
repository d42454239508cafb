"""Models and partial fits on disk."""
