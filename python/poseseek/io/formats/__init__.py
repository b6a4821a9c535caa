"""A module per format. Each has `read(path, hints) -> Parsed` and is imported when first used."""
