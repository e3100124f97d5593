"""The torch training loop, with its checkpoints, devices and data parallelism."""
