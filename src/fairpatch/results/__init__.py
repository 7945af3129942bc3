"""Scores and suspects from the trials of agents."""
