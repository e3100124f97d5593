"""The BNLP toolkit's tokeniser and part-of-speech tagger (the `bnlp` extra)."""

import contextlib
import io
import pickletools
from collections.abc import Sequence
from functools import cache, lru_cache
from pathlib import Path
from types import ModuleType
from unittest.mock import patch

from incong.errors import IncongError
from incong.extras import import_optional
from incong.plugins.specs import Options, TokenFeature, Tokenizer
from incong.text.tags import OneHotTags
from incong_bn.language import Bangla

_CRFSUITE_MAGIC = b"lCRF"


def create_tokenizer(options: Options) -> Tokenizer:
    """Return BNLP's tokeniser. `bnlp.punctuation=false` in `options` drops punctuation, as the BGHDE paper does."""
    tokenizer, language = _import_bnlp().BasicTokenizer(), Bangla()
    keep_punctuation = options.get("bnlp.punctuation", True)

    @lru_cache(maxsize=200_000)
    def tokenize_piece(piece: str) -> list[str]:
        tokens = tokenizer.tokenize(language.normalize(piece))
        return tokens if keep_punctuation else [token.strip(".") for token in tokens if any(map(str.isalnum, token))]

    return lambda texts: [[word for piece in text.split() for word in tokenize_piece(piece)] for text in texts]


def create_pos(options: Options) -> TokenFeature:
    """Return a part-of-speech feature.

    `bnlp.model` in `options` is BNLP's `bn_pos.pkl` or a CRFsuite model file. By default the former is downloaded.
    """
    toolkit = _import_bnlp()
    tagger = import_optional("pycrfsuite").Tagger()
    try:
        model = _read_crfsuite_model(Path(options.get("bnlp.model") or toolkit.utils.downloader.download_model("POS")))
        tagger.open_inmemory(model)
    except Exception as error:  # BNLP propagates the errors of its HTTP client.
        raise IncongError(
            f"Cannot load BNLP's part-of-speech model ({type(error).__name__}: {error}). "
            "Pass its bn_pos.pkl with --set bnlp.model=FILE."
        ) from error
    extract_features = toolkit.utils.utils.features

    # CRFsuite does not copy the model's buffer, so the closure must keep a reference to it.
    def tag_texts(texts: Sequence[Sequence[str]], model_buffer: bytes = model) -> list[list[str]]:
        return [tagger.tag([extract_features(tokens, index) for index in range(len(tokens))]) for tokens in texts]

    return OneHotTags(sorted(tagger.labels()), tag_texts)


def _read_crfsuite_model(path: Path) -> bytes:
    """Return the CRFsuite model in `path`. From a pickle it is extracted without executing any opcode."""
    content = path.read_bytes()
    if content.startswith(_CRFSUITE_MAGIC):
        return content
    for _, value, _ in pickletools.genops(content):
        if isinstance(value, bytes) and value.startswith(_CRFSUITE_MAGIC):
            return value
    raise ValueError(f"{path} holds no CRFsuite model")


@cache
def _import_bnlp() -> ModuleType:
    # On import BNLP prints, and has NLTK download data for a tokeniser that is not used here.
    with patch.object(import_optional("nltk"), "download"), contextlib.redirect_stdout(io.StringIO()):
        return import_optional("bnlp")
