"""Models, corrections, the refitting loop and outlooks."""
