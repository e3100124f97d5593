"""incong tells whether a news headline matches its story, and shows where it does not."""

import pkgutil
from typing import TYPE_CHECKING, Any

from incong.errors import IncongError, RowError
from incong.extras import explain_missing_modules
from incong.results import CheckResult, CommentResult, Failure, Finding, ParagraphScore, StanceResult, StyleResult

if TYPE_CHECKING:
    from incong.api import check, load
    from incong.jobs.evaluation.job import evaluate
    from incong.jobs.generate import generate
    from incong.jobs.threshold import set_threshold
    from incong.jobs.train import train
    from incong.readers.schema import ReadOptions
    from incong.reports.dataframe import to_dataframe
    from incong.reports.html import to_html

__version__ = "0.2.0"
__all__ = [
    "CheckResult",
    "CommentResult",
    "Failure",
    "Finding",
    "IncongError",
    "ParagraphScore",
    "ReadOptions",
    "RowError",
    "StanceResult",
    "StyleResult",
    "check",
    "evaluate",
    "generate",
    "load",
    "set_threshold",
    "to_dataframe",
    "to_html",
    "train",
]

# Imported on first use, so that `incong --help` and plugin discovery do not load numpy or torch.
_LAZY_EXPORTS = {
    "check": "api",
    "load": "api",
    "evaluate": "jobs.evaluation.job",
    "generate": "jobs.generate",
    "ReadOptions": "readers.schema",
    "set_threshold": "jobs.threshold",
    "to_dataframe": "reports.dataframe",
    "to_html": "reports.html",
    "train": "jobs.train",
}


@explain_missing_modules()
def __getattr__(name: str) -> Any:
    if name not in _LAZY_EXPORTS:
        raise AttributeError(f"module 'incong' has no attribute {name!r}")
    return pkgutil.resolve_name(f"incong.{_LAZY_EXPORTS[name]}:{name}")
