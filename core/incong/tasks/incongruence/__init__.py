"""The incongruence task: whether a headline matches its story."""
