"""Find where a public fix is incomplete."""
