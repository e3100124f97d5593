"""Rendering of results as text, JSON Lines, CSV, xlsx, HTML and DataFrames."""
