"""Readers that convert files, URLs and streams to rows."""
