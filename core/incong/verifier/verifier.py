"""A verifier directory: its cross-encoders, and the weights that turn their logits into evidence."""

import json
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field, replace
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np

from incong.errors import IncongError
from incong.extras import explain_missing_modules
from incong.plugins.registry import get_registry
from incong.plugins.specs import VerifierSpec
from incong.utils.checksums import hash_file
from incong.verifier.cross_encoder import GRAPH_FILE, TOKENIZER_FILE, CrossEncoder, OnnxCrossEncoder
from incong.verifier.encoding import PairOutput, TextPair

METADATA_FILE, ADAPTER_FILE = "verifier.json", "deep-adapter.safetensors"
_CHECKED_FILES = (GRAPH_FILE, TOKENIZER_FILE, ADAPTER_FILE, "weights-*.bin")


@dataclass
class VerifierWeights:
    """Linear maps to log likelihood ratios, on the scale of a graph model's calibrated evidence."""

    claim: dict[str, float] = field(default_factory=dict)
    """A coefficient for each named feature of an unsupported claim, and `bias`."""
    unrelated: dict[str, float] = field(default_factory=dict)
    """The same for an unrelated headline. Without them the graph model's evidence stands."""
    paragraph: dict[str, float] = field(default_factory=dict)
    """The `gate` above which off-topic evidence gets a second opinion, and that opinion's `slope` and `bias`."""
    offset: float = 0.0
    """Added to all evidence, so that the model's threshold keeps its false-positive rate."""


_UNTUNED_WEIGHTS = VerifierWeights({"contradicted": 0.45, "unsupported_claim": 0.5, "bias": 0.0})
"""An untuned model calls many real headlines neutral, so only its contradictions count, beside the lexical check."""


@dataclass
class VerifierMetadata:
    encoder: str
    """The pretrained model that was tuned."""
    weights: dict[str, VerifierWeights] = field(default_factory=dict)
    """By language code."""
    deep_encoder: str | None = None
    """The hub model that `--deep` adds, with `ADAPTER_FILE` if the directory has one."""
    deep_fraction: float = 0.5
    """That model's part in the averaged logits."""
    deep_weights: dict[str, VerifierWeights] = field(default_factory=dict)
    data: dict[str, Any] = field(default_factory=dict)
    """Training data, credits and validation metrics."""
    checksums: dict[str, str] = field(default_factory=dict)
    """The SHA-256 of each exported file."""

    def write(self, directory: Path) -> None:
        """Write `METADATA_FILE`, with the checksums of the files that are now in `directory`."""
        paths = sorted(path for pattern in _CHECKED_FILES for path in directory.glob(pattern))
        self.checksums = {path.name: hash_file(path) for path in paths}
        text = json.dumps(asdict(self), indent=1, ensure_ascii=False)
        (directory / METADATA_FILE).write_text(text + "\n", encoding="utf-8")


def read_verifier_metadata(directory: Path) -> VerifierMetadata:
    """Return the contents of `METADATA_FILE` in `directory`."""
    try:
        stored = json.loads((directory / METADATA_FILE).read_text(encoding="utf-8"))
        for key in ("weights", "deep_weights"):
            stored[key] = {lang: VerifierWeights(**weights) for lang, weights in stored[key].items()}
        return VerifierMetadata(**stored)
    except (OSError, ValueError, KeyError, TypeError, AttributeError) as error:
        raise IncongError(f"{directory / METADATA_FILE} is not valid verifier metadata: {error}") from error


def find_verifier(name: str | Path) -> Path:
    """Return the directory of a verifier, given that directory or the name that a plugin registered."""
    if (Path(name) / METADATA_FILE).is_file():
        return Path(name)
    return get_registry().get_by_name(VerifierSpec, "verifier, nor a directory with one,", str(name)).directory


def get_plugin_verifier(lang: str) -> str | None:
    """Return the name of the verifier that a plugin registered for `lang`, if one did."""
    return next((spec.name for spec in reversed(get_registry().find_all(VerifierSpec, lang=lang))), None)


@dataclass(frozen=True)
class Ensemble:
    """The weighted mean of several cross-encoders' logits. Token logits come from the first."""

    members: tuple[tuple[CrossEncoder, float], ...]

    def predict(self, pairs: Sequence[TextPair]) -> list[PairOutput]:
        encoders, fractions = zip(*self.members, strict=True)
        return [
            replace(outputs[0], logits=np.average([output.logits for output in outputs], 0, fractions))
            for outputs in zip(*(encoder.predict(pairs) for encoder in encoders), strict=True)
        ]


@dataclass(frozen=True)
class Verifier:
    encoder: CrossEncoder
    weights: VerifierWeights
    is_deep: bool = False


@explain_missing_modules()
def load_verifier(name: str | Path, lang: str, *, deep: bool = False, device: str = "auto") -> Verifier:
    """Load the verifier `name` for the language `lang`.

    Args:
        name: A verifier directory, or the name that a plugin registered.
        lang: A language code.
        deep: Whether to add the verifier's large model, if it has one. The first use downloads it.
        device: The torch device of the large model.
    """
    directory = find_verifier(name)
    metadata = read_verifier_metadata(directory)
    if lang not in metadata.weights:
        raise IncongError(f"The verifier {name} is for {', '.join(metadata.weights)}, not for {lang}.")
    _verify_checksums(directory.resolve(), tuple(metadata.checksums.items()))
    encoder = OnnxCrossEncoder(directory)
    if not (deep and metadata.deep_encoder):
        return Verifier(encoder, metadata.weights[lang])
    from incong.verifier.torch_encoder import TorchCrossEncoder

    adapter = directory / ADAPTER_FILE
    large = TorchCrossEncoder(metadata.deep_encoder, adapter if adapter.exists() else None, device)
    ensemble = Ensemble(((large, metadata.deep_fraction), (encoder, 1 - metadata.deep_fraction)))
    return Verifier(ensemble, metadata.deep_weights[lang], is_deep=True)


@explain_missing_modules()
def load_entailment_verifier(name: str, device: str = "auto") -> Verifier:
    """Use the untuned entailment model `name`, on the hub or in a directory, as a verifier on `device`."""
    from incong.verifier.torch_encoder import TorchCrossEncoder

    return Verifier(TorchCrossEncoder(name, None, device), _UNTUNED_WEIGHTS, is_deep=True)


@lru_cache(8)
def _verify_checksums(directory: Path, checksums: tuple[tuple[str, str], ...]) -> None:
    for name, checksum in checksums:
        if not (directory / name).is_file() or hash_file(directory / name) != checksum:
            raise IncongError(f"The verifier in {directory} is damaged: {name} does not match its checksum.")
