"""Run one candidate on one bundle."""
