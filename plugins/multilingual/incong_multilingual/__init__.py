"""The verifier that Bangla and Chinese share."""

from pathlib import Path

from incong.plugins.hooks import hookimpl
from incong.plugins.specs import VerifierSpec


@hookimpl
def register_verifiers() -> list[VerifierSpec]:
    return [VerifierSpec(lang, lang, Path(__file__).parent / "verifier") for lang in ("bn", "zh")]
