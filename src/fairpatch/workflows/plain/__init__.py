"""The steps for a plain Harbor task: one that fairpatch did not build, and never changes."""
