"""The hooks. A plugin is a module, named in the `incong` entry-point group, that implements any of them.

Hooks run at start-up, so they return lightweight specs and defer heavy imports to the factories in those.
"""

from collections.abc import Iterable

import pluggy

from incong.plugins.specs import (
    Architecture,
    BundledModel,
    ChunkerSpec,
    EmbeddingSpec,
    Preset,
    TokenFeatureSpec,
    TokenizerSpec,
    VerifierSpec,
)
from incong.text.language import Language

hookspec = pluggy.HookspecMarker("incong")
hookimpl = pluggy.HookimplMarker("incong")


@hookspec
def register_languages() -> Iterable[Language]:
    """Return languages: normalisation, sentences, tokens, numbers, dates and boilerplate cues."""
    return ()


@hookspec
def register_tokenizers() -> Iterable[TokenizerSpec]:
    """Return alternative tokenisers, for `--tokenizer`."""
    return ()


@hookspec
def register_chunkers() -> Iterable[ChunkerSpec]:
    """Return alternative functions that group sentences into paragraphs, for `--chunker`."""
    return ()


@hookspec
def register_embeddings() -> Iterable[EmbeddingSpec]:
    """Return word vectors, for `--embeddings`."""
    return ()


@hookspec
def register_token_features() -> Iterable[TokenFeatureSpec]:
    """Return per-token features, such as part of speech, for `--features`."""
    return ()


@hookspec
def register_architectures() -> Iterable[Architecture]:
    """Return model architectures, for `--arch`."""
    return ()


@hookspec
def register_presets() -> Iterable[Preset]:
    """Return architectures with a paper's settings, also for `--arch`."""
    return ()


@hookspec
def register_models() -> Iterable[BundledModel]:
    """Return the trained models that the plugin bundles."""
    return ()


@hookspec
def register_verifiers() -> Iterable[VerifierSpec]:
    """Return cross-encoders that compare a headline's meaning with its story, for `--verifier`."""
    return ()
