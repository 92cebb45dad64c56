"""Months, series, forecasts, categories and errors."""
