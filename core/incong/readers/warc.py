"""WARC web archives."""

import logging
from collections.abc import Iterator
from email.message import EmailMessage
from typing import Any

from incong.errors import IncongError, RowError
from incong.readers.columns import ColumnMapper
from incong.readers.limits import MAX_PAGE_BYTES
from incong.readers.pages import PAGE_CONTENT_TYPES, parse_page
from incong.readers.schema import Record, Row
from incong.readers.stream import Stream
from incong.results import Failure

log = logging.getLogger(__name__)


def read_warc_records(stream: Stream, mapper: ColumnMapper) -> Iterator[Record]:
    """Yield the article or error of each HTML response in `stream`, and log the number of other responses."""
    from warcio.archiveiterator import WARCIterator

    page_count = skipped_count = 0
    with stream.translate_parser_errors("a WARC archive"):
        archive = WARCIterator(stream.binary)
        for record in archive:
            if record.rec_type in ("response", "resource") and _is_page(record):
                page_count += 1
                url = record.rec_headers.get_header("WARC-Target-URI", "")
                try:
                    article = _extract_article(record, url, stream.options.encoding)
                    yield Record(mapper.rename_fields(article | {"id": url, "url": url}), page_count)
                except RowError as error:
                    yield Record(Failure(id=url, error=str(error), code=error.code), page_count)
            elif record.rec_type in ("response", "resource", "revisit", "conversion"):
                skipped_count += 1
            _drain_record(record, stream.name)
        if archive.offset < stream.binary.tell():
            raise _create_truncation_error(stream.name)
    if not page_count:
        raise IncongError(f"{stream.name} is a WARC archive with no HTML pages.")
    if skipped_count:
        log.warning("Skipped %d record(s) of %s that are redirects, revisits or not HTML.", skipped_count, stream.name)


def _get_content_type(record: Any) -> EmailMessage:
    message = EmailMessage()
    message["Content-Type"] = (record.http_headers or record.rec_headers).get_header("Content-Type") or "text/html"
    return message


def _get_status(record: Any) -> str:
    return record.http_headers.get_statuscode() if record.http_headers else "200"


def _is_page(record: Any) -> bool:
    return _get_content_type(record).get_content_type() in PAGE_CONTENT_TYPES and _get_status(record)[:1] != "3"


def _extract_article(record: Any, url: str, encoding: str | None) -> Row:
    from warcio.bufferedreaders import BufferedReader

    if not (status := _get_status(record)).startswith("2"):
        raise RowError(f"{url} was archived with HTTP status {status}.", "download_failed")
    coding = (record.http_headers and record.http_headers.get_header("Content-Encoding")) or "identity"
    if coding.lower() in {"br", "zstd"} - set(BufferedReader.get_supported_decompressors()):
        raise RowError(f"{url} was archived with the unsupported Content-Encoding {coding!r}.", "bad_encoding")
    if len(content := record.content_stream().read(MAX_PAGE_BYTES + 1)) > MAX_PAGE_BYTES:
        raise RowError(f"{url} is longer than {MAX_PAGE_BYTES:,} bytes, which is the limit for a page.", "too_long")
    _drain_record(record, url)
    if record.rec_headers.get_header("WARC-Truncated"):
        raise RowError(f"{url} was truncated by the crawler.", "no_full_text")
    return parse_page(content, url, encoding or _get_content_type(record).get_content_charset())


def _drain_record(record: Any, source_name: str) -> None:
    """Consume the rest of `record`, and raise `IncongError` if the file ends first, which warcio does not report."""
    while record.raw_stream.read(1 << 16):
        pass
    if record.length is None or record.raw_stream.limit > 0:
        raise _create_truncation_error(source_name)


def _create_truncation_error(source_name: str) -> IncongError:
    return IncongError(f"The WARC archive is truncated: it ends inside a record ({source_name}).")
