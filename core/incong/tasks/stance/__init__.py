"""The stance task: agree, disagree, discuss or unrelated."""
