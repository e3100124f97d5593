"""The decompressed bytes and decoded text of a file, pipe or download."""

import gzip
import io
import shutil
import sys
import tempfile
import zlib
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from functools import partial
from itertools import chain
from pathlib import Path, PurePath
from typing import IO, Any
from urllib.parse import urlsplit

from incong.errors import IncongError
from incong.readers.charsets import ENCODING_HELP, get_bom_encoding, select_encoding
from incong.readers.limits import BLANK_ROW_ALLOWANCE, MAX_RECORD_CHARACTERS, validate_blank_count, validate_expansion
from incong.readers.schema import ReadOptions
from incong.readers.web import Download, download_url

STANDARD_INPUT = "-"
_CHUNK_BYTES = 1 << 16
_GZIP_SIGNATURE = b"\x1f\x8b"
_BLANK_LINE_CHARACTERS = ' \t\r\n,;|"'


class _ChunkReader(io.RawIOBase):
    """A binary file over an iterable of chunks."""

    def __init__(self, chunks: Iterable[bytes]) -> None:
        self._chunks, self._remainder, self.position = iter(chunks), memoryview(b""), 0

    def readable(self) -> bool:
        return True

    def tell(self) -> int:
        return self.position

    def readinto(self, buffer: Any) -> int:
        self._remainder = self._remainder or memoryview(next(self._chunks, b""))
        size = min(len(buffer), len(self._remainder))
        buffer[:size], self._remainder = self._remainder[:size], self._remainder[size:]
        self.position += size
        return size


class Stream:
    """One input, which can be read once. `head` and `head_text` hold its start without consuming it.

    Args:
        name: The path or URL, for ids and error messages.
        chunks: The content, which may be gzip-compressed.
        options: The read options.
        path: The regular file that holds the content, if any.
        download: The response that holds the content, if any.
    """

    def __init__(
        self,
        name: str,
        chunks: Iterator[bytes],
        options: ReadOptions,
        path: Path | None = None,
        download: Download | None = None,
    ) -> None:
        self.name, self.options, self.path, self.download = name, options, path, download
        self.suffix = get_format_suffix(urlsplit(download.url).path if download else name)
        self.head = _read_head(chunks)
        if self.head.startswith(_GZIP_SIGNATURE):
            chunks, self.path = _decompress_gzip(name, chain([self.head], chunks)), None
            self.head = _read_head(chunks)
        self.binary = io.BufferedReader(_ChunkReader(chain([self.head], chunks)))
        self.encoding = get_bom_encoding(self.head) or options.encoding or "utf-8"
        try:
            self.head_text = self.head.decode(self.encoding, "replace")
        except (LookupError, UnicodeError) as error:
            raise IncongError(f"There is no text encoding named {self.encoding!r}.") from error

    @property
    def is_binary(self) -> bool:
        return self.head_text.count("\0") > max(8, len(self.head_text) / 50)

    def open_text(self, errors: str = "strict") -> io.TextIOWrapper:
        """Return the decoded content; `errors` names the codec error handler."""
        if self.is_binary:
            raise self._create_encoding_error()
        return io.TextIOWrapper(self.binary, self.encoding, errors, newline="")

    def iter_lines(self, errors: str = "strict") -> Iterator[str]:
        """Yield each line with its terminator; one of over `MAX_RECORD_CHARACTERS` comes in several pieces."""
        blank_count = 0
        lines = iter(partial(self.open_text(errors).readline, MAX_RECORD_CHARACTERS + 1), "")
        for line_count, line in enumerate(lines, 1):
            if not line.lstrip(_BLANK_LINE_CHARACTERS) or line.isspace():
                blank_count += 1
                if blank_count > BLANK_ROW_ALLOWANCE:
                    validate_blank_count(self.name, blank_count, line_count)
            yield line

    def read_bytes(self, max_bytes: int) -> bytes:
        """Return the whole content, or raise `IncongError` if it exceeds `max_bytes`."""
        if len(content := self.binary.read(max_bytes + 1)) > max_bytes:
            raise IncongError(f"{self.name} is longer than {max_bytes:,} bytes, which is the limit for its format.")
        return content

    @contextmanager
    def open_seekable(self) -> Iterator[IO[bytes]]:
        """Open the content as a seekable file, which is a temporary copy unless `path` is set."""
        with self.path.open("rb") if self.path else tempfile.TemporaryFile() as file:
            if not self.path:
                shutil.copyfileobj(self.binary, file)
                file.seek(0)
            yield file

    @contextmanager
    def translate_decode_errors(self) -> Iterator[None]:
        """Convert a `UnicodeError` in the block to an `IncongError` that names --encoding."""
        try:
            yield
        except UnicodeError as error:
            raise self._create_encoding_error() from error

    @contextmanager
    def translate_parser_errors(self, format_description: str) -> Iterator[None]:
        """Convert any exception in the block to an `IncongError`; zip, XML, WARC and Arrow share no base class."""
        try:
            yield
        except IncongError:
            raise
        except Exception as error:
            reason = " ".join(str(error).split())[:300] or type(error).__name__
            raise IncongError(f"{self.name} cannot be read as {format_description}: {reason}") from error

    def _create_encoding_error(self) -> IncongError:
        return IncongError(f"{self.name} is not {self.encoding.upper()} text. {ENCODING_HELP}")


def get_format_suffix(file_name: str) -> str:
    """Return the lower-case suffix of `file_name`, ignoring `.gz`."""
    return PurePath(file_name.lower().removesuffix(".gz")).suffix


@contextmanager
def open_source(source: str | Path, options: ReadOptions) -> Iterator[Stream]:
    """Open the file `source`, or standard input for `-`. I/O and decoding errors become `IncongError`."""
    is_standard_input = str(source) == STANDARD_INPUT
    name = "Standard input" if is_standard_input else str(source)
    try:
        with ExitStack() as stack:
            file = _get_standard_input() if is_standard_input else stack.enter_context(Path(source).open("rb", 0))
            path = Path(source) if not is_standard_input and Path(source).is_file() else None
            stream = Stream(name, _iter_chunks(file), options, path)
            with stream.translate_decode_errors():
                yield stream
    except OSError as error:
        raise IncongError(f"{name} cannot be read: {error.strerror or error}.") from error


@contextmanager
def open_url(url: str, options: ReadOptions) -> Iterator[Stream]:
    """Download `url`, and open it with its declared charset unless `options` names an encoding."""
    download = download_url(url)
    if not options.encoding and not download.content.startswith(_GZIP_SIGNATURE):
        options = replace(options, encoding=select_encoding(download.content, download.charset))
    stream = Stream(url, _iter_chunks(io.BytesIO(download.content)), options, download=download)
    with stream.translate_decode_errors():
        yield stream


def _iter_chunks(file: IO[bytes]) -> Iterator[bytes]:
    return iter(partial(file.read, _CHUNK_BYTES), b"")


def _get_standard_input() -> IO[bytes]:
    if sys.stdin is None:
        raise IncongError("Standard input is closed.")
    # The raw file returns the available bytes without blocking for more, and has no lock for a fork to inherit.
    return getattr(sys.stdin.buffer, "raw", sys.stdin.buffer)


def _read_head(chunks: Iterator[bytes]) -> bytes:
    """Read `chunks` up to the first non-blank line only, since an idle pipe would block."""
    head = b""
    for chunk in chunks:
        head += chunk
        if len(head) >= _CHUNK_BYTES or b"\n" in head.lstrip():
            break
    return head


def _decompress_gzip(source_name: str, chunks: Iterable[bytes]) -> Iterator[bytes]:
    compressed, expanded_bytes = _ChunkReader(chunks), 0
    try:
        with gzip.GzipFile(fileobj=compressed, mode="rb") as file:
            while chunk := file.read1(_CHUNK_BYTES):
                expanded_bytes += len(chunk)
                validate_expansion(source_name, compressed.position, expanded_bytes)
                yield chunk
    except (EOFError, zlib.error, gzip.BadGzipFile) as error:
        raise IncongError(f"{source_name} is a corrupt or truncated gzip file: {error}.") from error
