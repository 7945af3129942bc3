"""One file a command: the only place where the other parts meet."""
