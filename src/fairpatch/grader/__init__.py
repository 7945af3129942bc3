"""The verifier that is copied into every bundle. It imports nothing from fairpatch."""
