"""The tokeniser and token features that a model's settings name."""

from collections.abc import Sequence

import numpy as np

from incong.config import Settings
from incong.plugins.registry import get_registry
from incong.plugins.specs import TokenFeatureSpec, Tokenizer, TokenizerSpec


def create_tokenizer(settings: Settings) -> Tokenizer:
    """Return the tokeniser that `settings` selects, by default that of the language."""
    language = get_registry().get_language(settings.lang)
    if settings.tokenizer in (None, "default"):
        return lambda texts: [language.tokens(text) for text in texts]
    spec = get_registry().get_by_name(
        TokenizerSpec, f"tokeniser for {language.name}", str(settings.tokenizer), lang=language.code
    )
    return spec.create(settings.options)


class TokenFeatures:
    """The concatenation of the token features that `settings` selects; with none, `width` is 0."""

    def __init__(self, settings: Settings) -> None:
        description = f"token feature for {settings.lang}"
        # A tagger may have to match the tokeniser, as CKIP's does.
        options = {**settings.options, "tokenizer": settings.tokenizer}
        self.features = [
            get_registry().get_by_name(TokenFeatureSpec, description, name, lang=settings.lang).create(options)
            for name in settings.features
        ]
        self.width = sum(feature.width for feature in self.features)

    def __call__(self, texts: Sequence[Sequence[str]]) -> list[np.ndarray]:
        if not self.features:
            return [np.zeros((len(tokens), 0), np.float32) for tokens in texts]
        return [np.hstack(parts) for parts in zip(*(feature(texts) for feature in self.features), strict=True)]
