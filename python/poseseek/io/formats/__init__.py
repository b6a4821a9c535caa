"""A module per format. Those in `registry.py` have a `FORMATS` list, and the rest serve them."""
