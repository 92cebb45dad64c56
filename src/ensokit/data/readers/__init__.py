"""From files to labelled arrays, one format a module."""
