"""Regions, anomalies, ONI, RONI and episodes."""
