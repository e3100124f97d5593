"""The accepted file suffixes, and the signatures of common unsupported types."""

import re

from incong.errors import IncongError

SUFFIXES = {
    **{f".{name}": name for name in ("csv", "tsv", "xlsx", "jsonl", "json", "parquet", "html", "xml", "warc")},
    **{".ndjson": "jsonl", ".jl": "jsonl", ".xlsm": "xlsx", ".htm": "html", ".xhtml": "html", ".txt": "text"},
    **{".rss": "feed", ".atom": "feed"},
}
"""Maps each accepted suffix to its format."""
_UNSUPPORTED_SIGNATURES = {
    rb"\x89PNG|\xff\xd8\xff|GIF8[79]a|II\*\0|MM\0\*|RIFF....WEBP|(?:<\?xml[^>]*>\s*)?<svg\b": "an image",
    rb"\0...ftyp|RIFF....(?:WAVE|AVI )|ID3[\x02-\x04]|OggS\0|\x1a\x45\xdf\xa3": "an image, audio or video file",
    rb"\xd0\xcf\x11\xe0": "an old or password-protected Office file. Save it as .xlsx, CSV or text",
    rb"%PDF-": "a PDF. Save its text as .txt",
    rb"\{\\rtf": "rich text. Save it as plain text",
    rb"From: <Saved by |MIME-Version: |bplist00": "a single-file web archive or an email. Save the page as HTML",
    rb"BZh.1AY|\xfd7zXZ|\x28\xb5\x2f\xfd|7z\xbc\xaf|Rar!\x1a|.{257}ustar[\0 ]": "a non-gzip archive. Extract it",
}


def create_unsupported_type_error(source_name: str, description: str) -> IncongError:
    """Return the error for `source_name`, whose type is `description`, with the list of accepted types."""
    return IncongError(f"{source_name} is {description}. Accepted types: {', '.join(sorted(SUFFIXES))}.")


def reject_unsupported_signature(source_name: str, head: bytes) -> None:
    """Raise `IncongError` if `head`, the start of `source_name`, has the signature of an unsupported type."""
    for signature, description in _UNSUPPORTED_SIGNATURES.items():
        if re.match(signature, head, re.DOTALL):
            raise create_unsupported_type_error(source_name, description)
