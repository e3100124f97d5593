"""Infrastructure with no knowledge of news text."""
