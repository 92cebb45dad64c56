"""What ENSO means for an outcome: the answer, its maps, and the odds at any one place."""
