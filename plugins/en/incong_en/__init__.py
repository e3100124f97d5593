"""English for incong."""

from pathlib import Path

from incong.plugins.hooks import hookimpl
from incong.plugins.lazy import lazy
from incong.plugins.specs import (
    BundledModel,
    EmbeddingSpec,
    TokenFeatureSpec,
    TokenizerSpec,
    VerifierSpec,
    bundled_models,
)
from incong.text.language import Language
from incong_en.language import English


@hookimpl
def register_languages() -> list[Language]:
    return [English()]


@hookimpl
def register_models() -> list[BundledModel]:
    return bundled_models(Path(__file__).parent / "models", "en")


@hookimpl
def register_verifiers() -> list[VerifierSpec]:
    return [VerifierSpec("en", "en", Path(__file__).parent / "verifier")]


@hookimpl
def register_tokenizers() -> list[TokenizerSpec]:
    return [TokenizerSpec("stanza", "en", lazy("incong_en.stanza:create_tokenizer"), {"stanza.model": ""})]


@hookimpl
def register_token_features() -> list[TokenFeatureSpec]:
    return [TokenFeatureSpec("pos", "en", lazy("incong_en.stanza:create_pos"), {"stanza.model": ""})]


@hookimpl
def register_embeddings() -> list[EmbeddingSpec]:
    fetch = lazy("incong.features.embedding_files:download_hub_file", "stanfordnlp/glove", "glove.840B.300d.zip")
    return [EmbeddingSpec("glove", "en", fetch)]
