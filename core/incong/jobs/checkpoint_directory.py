"""`MODEL.partial`, the staging directory from which a killed training run resumes."""

import json
import logging
from dataclasses import asdict
from pathlib import Path
from typing import Any, Self

from incong.config import Settings
from incong.errors import IncongError
from incong.training import distributed, ranks
from incong.training.checkpoint import CHECKPOINT_FORMAT
from incong.training.run import Run
from incong.utils.atomic_write import LOCK_FILE, StagingDirectory, validate_output_directory

log = logging.getLogger(__name__)


class CheckpointDirectory(StagingDirectory):
    """Holds the checkpoints for `model_directory`. Under torchrun only the leader locks and removes it."""

    def __init__(self, model_directory: Path, resume: bool, force: bool) -> None:
        super().__init__(model_directory, Path(f"{model_directory.resolve()}.partial"))
        self._config_path = self.path / "plan.json"
        self._resume, self._force = resume, force

    def __enter__(self) -> Self:
        if not ranks.is_leader():
            return self
        # The name is visible, so the directory may be the user's own. Another job's may hold only its lock so far.
        if {path.name for path in self.path.glob("*")} != {LOCK_FILE}:
            validate_output_directory(self.path, overwrite=True, marker=self._config_path.name)
        return super().__enter__()

    def __exit__(self, error_type: type[BaseException] | None, *_: object) -> None:
        if ranks.is_leader():
            super().__exit__(error_type)

    def prepare(self) -> None:
        self._config_path.touch()
        # Checked again under the lock, because another job may have finished since this one started.
        validate_output_directory(self.target, self._force)
        if self.is_resumable() and not (self._resume or self._force):
            raise IncongError(f"{self.path} holds an unfinished run. Continue with --resume, or restart with --force.")
        if self._resume and not self.is_resumable():
            log.info("There is no checkpoint in %s, so training starts from the beginning.", self.path)

    def is_resumable(self) -> bool:
        return any(self.path.glob("*.checkpoint"))

    def start_run(self, settings: Settings, inputs: dict[str, Any]) -> Run:
        """Return the run. A resumed one must have the same `settings` and `inputs`, which identify all other input."""
        config = {**asdict(settings), **inputs, "device": None, "checkpoint_format": CHECKPOINT_FORMAT}
        config = json.loads(json.dumps(config, default=str))
        if ranks.is_leader():
            if self._resume and self.is_resumable():
                saved_config = json.loads(self._config_path.read_text(encoding="utf-8"))
                if changed := [key for key in config if config[key] != saved_config.get(key)]:
                    raise IncongError(f"The run in {self.path} cannot be resumed: it had other {', '.join(changed)}.")
            else:
                for checkpoint_path in self.path.glob("*.checkpoint"):
                    checkpoint_path.unlink()
                self._config_path.write_text(json.dumps(config), encoding="utf-8")
        distributed.gather_values(0)
        return Run(settings, self.path)
