"""The hooks that plugins implement, and the registry of their components."""
