"""Scores, matching, intervals, calibration and triggers."""
