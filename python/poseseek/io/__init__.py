"""Reading pose files and data sets."""
