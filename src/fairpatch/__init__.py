"""Build security patching tasks for AI agents, and prove that they grade fairly."""

__version__ = "0.1.0"
