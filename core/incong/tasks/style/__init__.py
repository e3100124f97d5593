"""The style task: whether a headline is sensational."""
