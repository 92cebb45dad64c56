"""Why a model fails, and its correction."""
