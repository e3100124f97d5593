"""The comments task: whether a comment is relevant to its post."""
