"""Whose model is better: one fair comparison of any forecast with the usual rivals."""
