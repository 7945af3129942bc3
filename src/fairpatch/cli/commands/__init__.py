"""One module a command, each with a click command named `command`.

`--help` imports them all, so they import their workflow only when they run.
"""
