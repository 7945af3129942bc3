"""Upstream projects as verified trees, and patches against them."""
