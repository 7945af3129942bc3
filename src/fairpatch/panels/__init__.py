"""Judges, the six questions, and their verdicts."""
