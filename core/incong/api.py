"""The top-level functions. The scorers in `incong.tasks` have the full interface."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from incong.models.storage import find_model, load_model
from incong.results import CheckResult
from incong.tasks import get_task
from incong.tasks.incongruence.scorer import Checker


def check(
    headline: str, body: str | Sequence[str], lang: str | None = None, *, fast: bool = False, deep: bool = False
) -> CheckResult:
    """Check whether `headline` matches `body`. Raises `RowError` if the article cannot be scored.

    Args:
        headline: The article's headline.
        body: Its text, or a list of its paragraphs.
        lang: A language code. By default it is detected.
        fast: Run the graph model alone, without the verifier.
        deep: Add the verifier's large model, which is downloaded on first use.

    >>> story = "The choir's spring concert sold out within an hour, its director said."
    >>> check("Ferry fares to double", story).incongruent
    True
    """
    return Checker(lang=lang, fast=fast, deep=deep).check(headline, body)


def load(model: str | Path, *, device: str = "auto", **options: Any) -> Any:
    """Return the scorer for `model`. Every scorer has `score_one` and `score_many`; a `Checker` also has `check`.

    Args:
        model: A bundled model's name, such as `en` or `style-zh`, or a model directory.
        device: A torch device name, for `deep` and for torch architectures.
        options: Arguments of the task's scorer, such as `threshold`, `fast`, `deep` or `verifier`.
    """
    loaded = load_model(find_model(model), device)
    return get_task(loaded.metadata.task).scorer(loaded, device=device, **options)
