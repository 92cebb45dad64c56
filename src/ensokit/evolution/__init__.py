"""Trajectory EOFs, lag correlation, periodic autoregression and fidelity."""
