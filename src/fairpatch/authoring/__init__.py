"""Scaffold a task, and compile it into a bundle."""
