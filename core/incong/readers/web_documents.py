"""Records from a saved or downloaded page or feed."""

from collections.abc import Iterator

from incong.errors import RowError
from incong.readers.columns import ColumnMapper
from incong.readers.feeds import fetch_entry_article, iter_feed_entries
from incong.readers.limits import MAX_PAGE_BYTES
from incong.readers.pages import parse_page
from incong.readers.schema import Record
from incong.readers.stream import Stream
from incong.results import Failure


def read_page_records(stream: Stream, mapper: ColumnMapper) -> Iterator[Record]:
    """Yield the article of the HTML page `stream`, or its error."""
    try:
        article = parse_page(stream.read_bytes(MAX_PAGE_BYTES), stream.name, stream.options.encoding)
    except RowError as error:
        yield Record(Failure(id=stream.name, error=str(error), code=error.code))
        return
    if stream.download:
        article["url"] = article["url"] or stream.download.url
    yield Record(mapper.rename_fields({"id": stream.name, **article}))


def read_feed_records(stream: Stream, mapper: ColumnMapper) -> Iterator[Record]:
    """Yield the article or error of each entry of the feed `stream`."""
    base_url = stream.download.url if stream.download else stream.name
    entries = iter_feed_entries(stream.read_bytes(MAX_PAGE_BYTES), base_url, stream.options.encoding)
    for position, entry in enumerate(entries, 1):
        try:
            article = {"headline": entry.headline, "date": entry.date, "outlet": entry.outlet, "url": entry.link}
            if "body" in mapper.schema.fields:
                article = fetch_entry_article(entry, stream.name, allow_urls=stream.options.allow_urls)
            yield Record(mapper.rename_fields({"id": entry.link, **article}), position)
        except RowError as error:
            yield Record(Failure(id=entry.link or "", error=str(error), code=error.code), position)
