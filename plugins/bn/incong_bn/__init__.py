"""Bangla for incong."""

from pathlib import Path

from incong.plugins.hooks import hookimpl
from incong.plugins.lazy import lazy
from incong.plugins.specs import (
    BundledModel,
    ChunkerSpec,
    EmbeddingSpec,
    Preset,
    TokenFeatureSpec,
    TokenizerSpec,
    bundled_models,
)
from incong.text.language import Language
from incong_bn import bghde
from incong_bn.language import Bangla


@hookimpl
def register_languages() -> list[Language]:
    return [Bangla()]


@hookimpl
def register_models() -> list[BundledModel]:
    return bundled_models(Path(__file__).parent / "models", "bn")


@hookimpl
def register_tokenizers() -> list[TokenizerSpec]:
    return [TokenizerSpec("bnlp", "bn", lazy("incong_bn.bnlp:create_tokenizer"), {"bnlp.punctuation": True})]


@hookimpl
def register_token_features() -> list[TokenFeatureSpec]:
    return [TokenFeatureSpec("pos", "bn", lazy("incong_bn.bnlp:create_pos"), {"bnlp.model": ""})]


@hookimpl
def register_embeddings() -> list[EmbeddingSpec]:
    fetch = lazy(
        "incong.features.embedding_files:download_hub_file", "sagorsarker/bangla-glove-vectors", "bn_glove.39M.300d.zip"
    )
    return [EmbeddingSpec("bengali-glove", "bn", fetch)]


@hookimpl
def register_chunkers() -> list[ChunkerSpec]:
    return [ChunkerSpec("bghde", "bn", bghde.chunk)]


@hookimpl
def register_presets() -> list[Preset]:
    return bghde.PRESETS
