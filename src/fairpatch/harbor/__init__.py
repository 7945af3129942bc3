"""Harbor's formats."""
