"""A catalogue of planted defects and sound controls, by which `fairpatch check` is measured."""
