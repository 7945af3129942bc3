"""Tasks, locks, runs, gates and verdicts as data."""
