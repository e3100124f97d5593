"""One training job's working directory: its checkpoints and its metrics log."""

import json
import logging
import math
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from incong.config import Settings
from incong.training.ranks import is_leader

log = logging.getLogger(__name__)
METRICS_FILE = "metrics.jsonl"


@dataclass
class Run:
    settings: Settings
    directory: Path
    """Outlives a killed job, so that `--resume` finds its checkpoints."""
    metrics: list[dict[str, Any]] = field(default_factory=list)
    extra_metadata: dict[str, Any] = field(default_factory=dict)
    """Values that the architecture adds to the metadata, such as vocabulary coverage."""

    def record_metrics(self, **metrics: Any) -> None:
        """Log `metrics`, and append them to the metrics file."""
        # JSON has no NaN, which is the AUROC of a validation set with one class.
        self.metrics.append({key: None if _is_nan(value) else value for key, value in metrics.items()})
        if not is_leader():
            return
        self.write_metrics(self.directory)
        fields = (
            f"{key} {value:.4g}" if isinstance(value, float) else f"{key} {value}" for key, value in metrics.items()
        )
        log.info(", ".join(fields))

    def write_metrics(self, directory: Path) -> None:
        (directory / METRICS_FILE).write_text("".join(json.dumps(row) + "\n" for row in self.metrics), encoding="utf-8")


def _is_nan(value: object) -> bool:
    return isinstance(value, float) and math.isnan(value)
