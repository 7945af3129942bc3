"""Sign-offs, splits and releases."""
