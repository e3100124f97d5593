"""Factories that a plugin can register at start-up without importing them."""

import pkgutil
from collections.abc import Callable
from typing import Any


def lazy(target: str, *bound: Any) -> Callable[..., Any]:
    """Return the function `target` (`module:name`) with the leading arguments `bound`, imported on the first call."""
    return lambda *arguments: pkgutil.resolve_name(target)(*bound, *arguments)
