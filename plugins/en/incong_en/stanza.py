"""Stanza's tokeniser and part-of-speech tagger (the `stanza` extra).

`stanza.model` is a directory of Stanza resources. Without it, they are downloaded once.
"""

import zipfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any
from unittest.mock import patch

from incong.errors import IncongError
from incong.extras import import_optional
from incong.plugins.specs import Options, TokenFeature, Tokenizer
from incong.text.tags import OneHotTags
from incong_en.torch_checkpoints import convert_legacy_checkpoint

UNIVERSAL_TAGS = "ADJ ADP ADV AUX CCONJ DET INTJ NOUN NUM PART PRON PROPN PUNCT SCONJ SYM VERB X"
_MAX_SENTENCE_TOKENS = 400


def create_tokenizer(options: Options) -> Tokenizer:
    """Return Stanza's tokeniser, configured by `options`."""
    pipeline = _create_pipeline("tokenize", options)

    def tokenize(texts: Sequence[str]) -> list[list[str]]:
        documents = pipeline.bulk_process(list(texts)) if texts else []
        return [[word.text for word in document.iter_words()] for document in documents]

    return tokenize


def create_pos(options: Options) -> TokenFeature:
    """Return a part-of-speech feature for the tokens of any tokeniser, configured by `options`."""
    pipeline = _create_pipeline("tokenize,pos", options, tokenize_pretokenized=True)

    def tag_texts(texts: Sequence[Sequence[str]]) -> list[list[str]]:
        sentences = [
            list(tokens[start : start + _MAX_SENTENCE_TOKENS])
            for tokens in texts
            for start in range(0, len(tokens), _MAX_SENTENCE_TOKENS)
        ]
        tags = (word.upos for word in pipeline(sentences).iter_words())
        return [[next(tags) for _ in tokens] for tokens in texts]

    return OneHotTags(UNIVERSAL_TAGS.split(), tag_texts)


def _create_pipeline(processors: str, options: Options, **pipeline_options: Any) -> Any:
    stanza, torch = import_optional("stanza"), import_optional("torch")
    directory = options.get("stanza.model")
    source = {"dir": str(directory), "download_method": None} if directory else {"download_method": "reuse_resources"}
    load = torch.load

    def load_checkpoint(path: str, *arguments: Any, **keywords: Any) -> Any:
        file = path if zipfile.is_zipfile(path) else convert_legacy_checkpoint(Path(path))
        return load(file, *arguments, **keywords | {"weights_only": True})

    try:
        with patch.object(torch, "load", load_checkpoint):
            return stanza.Pipeline("en", processors=processors, verbose=False, **source, **pipeline_options)
    except Exception as error:  # Stanza propagates the errors of its HTTP client and of torch.
        raise IncongError(
            f"Cannot load Stanza's English models ({type(error).__name__}). If they cannot be downloaded, copy a "
            "directory that `stanza.download('en')` wrote, and pass it with --set stanza.model=DIR."
        ) from error
