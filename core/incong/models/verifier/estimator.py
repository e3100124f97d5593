"""`--arch verifier`: a model directory that is also a verifier directory."""

import shutil
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar

from incong.errors import IncongError
from incong.items import Article
from incong.models.estimator import Dataset, Estimator, Signals
from incong.verifier.claims import verify_headlines
from incong.verifier.cross_encoder import OnnxCrossEncoder
from incong.verifier.verifier import read_verifier_metadata

if TYPE_CHECKING:
    from incong.training.run import Run


class VerifierEstimator(Estimator[Article, Signals]):
    options: ClassVar[dict[str, Any]] = {
        "encoder": "",  # By default, the language's `entailment_model`, or else a multilingual one.
        "examples": 0,  # By default, 200,000 on a GPU and 4,000 on a CPU.
        "tuned_layers": 0,  # By default, all on a GPU and the top 3 on a CPU.
        "vocabulary": 32_000,
    }
    directory: Path

    def fit(self, data: Dataset[Article], run: Run) -> None:
        if hasattr(self, "directory"):
            raise IncongError("--init cannot start from a verifier, whose weights are quantised. Use --set encoder.")
        self.settings.reject_unsupported("features", "embeddings", "tokenizer")
        from incong.models.verifier.train import fit_verifier

        self.directory = fit_verifier(self, data, run)

    def predict(self, items: Sequence[Article]) -> list[Signals]:
        verdicts = verify_headlines(items, self.language, OnnxCrossEncoder(self.directory))
        return [Signals({"unsupported_claim": verdict.log_odds}) for verdict in verdicts]

    def save(self, directory: Path) -> None:
        shutil.copytree(self.directory, directory, dirs_exist_ok=True)

    def load(self, directory: Path) -> None:
        read_verifier_metadata(directory)
        self.directory = directory

    @property
    def trainable_parameters(self) -> int:
        return read_verifier_metadata(self.directory).data["trainable_parameters"]
