"""Pages for the person who decides."""
