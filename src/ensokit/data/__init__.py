"""Readers, sources, the store and the built-in record."""
