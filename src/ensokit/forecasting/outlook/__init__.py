"""One issue's forecast: its seasons, events, analogues and track record."""
