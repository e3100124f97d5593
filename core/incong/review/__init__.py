"""The review desk: feed polling, the SQLite store, decisions and their export."""
