"""Readers for word vector files: GloVe text, word2vec text and binary, and fastText, plain or compressed."""

import codecs
import struct
import zipfile
import zlib
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from functools import partial
from itertools import chain
from pathlib import Path
from typing import IO

import numpy as np

from incong.errors import IncongError

_FASTTEXT_MAGIC = struct.pack("<i", 793712314)
_PICKLE_MAGIC = b"\x80"

type Entry = tuple[str, Callable[[], np.ndarray]]
"""A token and a function that reads its vector. Most tokens are not requested, so their vectors are never parsed."""


def read_vectors(path: Path, words: Collection[str], get_key: Callable[[str], str]) -> dict[str, np.ndarray]:
    """Return the vectors in the file at `path` for those tokens that `get_key` maps to one of `words`."""
    vectors: dict[str, np.ndarray] = {}
    try:
        for token, read_vector in _iter_entries(path, words):
            word = get_key(token)
            # An exact match ("the") overrides a variant ("The"). Among variants the first is the most frequent.
            if word in words and (word not in vectors or word == token):
                vectors[word] = read_vector()
    except (OSError, EOFError, ValueError, NotImplementedError, AssertionError, struct.error, zlib.error) as error:
        raise IncongError(f"Cannot read the word vectors in {path}: {error}") from error
    return vectors


def download_hub_file(repository: str, filename: str) -> Path:
    """Return the cached path of `filename` in a Hugging Face `repository`, for a plugin's `EmbeddingSpec`."""
    from huggingface_hub import hf_hub_download

    try:
        return Path(hf_hub_download(repository, filename))
    except Exception as error:  # The hub client also raises the errors of its HTTP library.
        raise IncongError(
            f"Cannot download {filename} from the hub repository {repository} ({type(error).__name__}). "
            "Pass a file with --embeddings FILE, or train vectors with --embeddings corpus."
        ) from error


def _iter_entries(path: Path, words: Collection[str]) -> Iterator[Entry]:
    from gensim.models import KeyedVectors
    from gensim.models.fasttext import load_facebook_vectors

    with _open_vector_file(path) as file:
        prefix = file.read(4096)
    first_line, _, remainder = prefix.partition(b"\n")
    if prefix.startswith(_PICKLE_MAGIC):
        raise ValueError("it is a pickle, which could run code. Export it with gensim's save_word2vec_format.")
    if prefix.startswith(_FASTTEXT_MAGIC):
        vectors = load_facebook_vectors(str(path.resolve()))
        # fastText composes out-of-vocabulary words from character n-grams.
        tokens = chain(vectors.index_to_key, (word for word in words if word in vectors))
    elif _parse_header(first_line) and not _is_text(remainder):
        vectors = KeyedVectors.load_word2vec_format(str(path.resolve()), binary=True, unicode_errors="replace")
        tokens = chain(vectors.index_to_key)
    else:
        with _open_vector_file(path) as file:
            yield from _iter_text_entries(file)
        return
    yield from ((token, vectors[token].copy) for token in tokens)


def _iter_text_entries(file: IO[bytes]) -> Iterator[Entry]:
    """Parse a text file. gensim's reader fails on tokens with spaces, which published GloVe files contain."""
    declared_count, dimensions, entry_count = None, 0, 0
    for line_number, raw_line in enumerate(file, 1):
        line = raw_line.removeprefix(codecs.BOM_UTF8).rstrip().replace(b"\t", b" ")
        if line_number == 1 and (header := _parse_header(line)):
            declared_count, dimensions = header
        elif line:
            dimensions = dimensions or _count_trailing_numbers(line)
            space_count = line.count(b" ") - dimensions
            *token_parts, values = line.split(b" ", max(0, space_count) + 1)
            token = b" ".join(token_parts)
            if not dimensions or space_count < 0 or (space_count > 1 and _count_trailing_numbers(token) == space_count):
                raise ValueError(f"line {line_number} is not a token followed by {dimensions or 'its'} numbers.")
            entry_count += 1
            yield token.decode(errors="replace"), partial(_parse_vector, values, line_number)
    if declared_count and entry_count < declared_count:
        raise ValueError(f"its header declares {declared_count:,} vectors, but it ends after {entry_count:,}.")


def _parse_vector(values: bytes, line_number: int) -> np.ndarray:
    try:
        vector = np.array(values.split(b" "), np.float32)
    except ValueError:
        vector = np.array([np.nan], np.float32)
    if not np.isfinite(vector).all():
        raise ValueError(f"line {line_number} has a value that is not a finite number.")
    return vector


def _count_trailing_numbers(line: bytes) -> int:
    fields = line.split(b" ")[1:]
    for count, field in enumerate(reversed(fields)):
        try:
            float(field)
        except ValueError:
            return count
    return len(fields)


def _parse_header(line: bytes) -> tuple[int, int] | None:
    """Return the vector count and dimensions if `line` is a word2vec header."""
    fields = line.split()
    return (int(fields[0]), int(fields[1])) if len(fields) == 2 and all(map(bytes.isdigit, fields)) else None


def _is_text(sample: bytes) -> bool:
    """Return whether `sample` lacks the control bytes and invalid UTF-8 that binary floats contain."""
    text = sample.decode(errors="replace")[:-1]
    return text.count("\ufffd") <= len(text) / 50 and not any(byte < 9 for byte in sample)


@contextmanager
def _open_vector_file(path: Path) -> Iterator[IO[bytes]]:
    from gensim.utils import open as open_compressed

    if not zipfile.is_zipfile(path):
        with open_compressed(str(path.resolve()), "rb") as file:
            yield file
        return
    with zipfile.ZipFile(path) as archive:
        names = [name for name in archive.namelist() if name.endswith((".txt", ".vec")) and "__MACOSX" not in name]
        if len(names) != 1:
            raise ValueError(f"the archive contains {', '.join(archive.namelist())}. Extract it and pass one file.")
        with archive.open(names[0]) as file:
            yield file
