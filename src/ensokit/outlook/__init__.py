"""What comes next: one issue's forecast, its events, and how far to trust it."""
