"""The jobs that run a task: score, train, evaluate, generate and set a threshold."""
