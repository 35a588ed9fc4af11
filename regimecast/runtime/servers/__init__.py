"""The servers and workers that a run talks to."""
