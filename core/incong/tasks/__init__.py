"""The four tasks. Each provides a scorer, and what training and evaluation need."""

import inspect
import pkgutil
from typing import TYPE_CHECKING, Any

from incong.errors import IncongError, create_unknown_name_error

if TYPE_CHECKING:
    from incong.tasks.base import Task
    from incong.tasks.scorer import Scorer

TASK_NAMES = ("incongruence", "stance", "style", "comments")
_TASK_SPECIFIC_OPTIONS = ("fast", "deep", "verifier")


def get_task(name: str) -> Task:
    """Return the task `name`, importing only its own package."""
    if name not in TASK_NAMES:
        raise create_unknown_name_error("task", name, TASK_NAMES)
    return pkgutil.resolve_name(f"incong.tasks.{name}.scorer:TASK")


def create_scorer(task: str, model: Any = None, **options: Any) -> Scorer[Any, Any]:
    """Return the scorer of `task` for `model`. Those `options` that only some tasks have are skipped if unset."""
    scorer_type = get_task(task).scorer
    for name in _TASK_SPECIFIC_OPTIONS:
        if not options.get(name):
            options.pop(name, None)
        elif name not in inspect.signature(scorer_type).parameters:
            raise IncongError(f"The {task} task has no --{name}.")
    return scorer_type(model, **options)
