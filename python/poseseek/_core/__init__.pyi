"""Stubs of the extension module, a file per topic."""
