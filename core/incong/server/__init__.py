"""`incong serve`: a JSON API and a web page over the scorers."""
