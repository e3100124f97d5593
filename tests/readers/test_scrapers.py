"""The output of scrapers, news APIs, WordPress and web crawlers."""

import io
import json

import pytest
from warcio.statusandheaders import StatusAndHeaders
from warcio.warcwriter import WARCWriter

from incong.errors import IncongError

HEADLINE = "Marlow bridge to close for repairs"
PARAGRAPHS = [
    f"Lane {number} of the Marlow bridge will close for repairs in June, the county engineer said on Monday."
    for number in range(4)
]
BODY = "\n\n".join(PARAGRAPHS)
HTML_PARAGRAPHS = [f"<p>{text}</p>" for text in PARAGRAPHS]
PAGE = f"<html><head><title>{HEADLINE}</title></head><body><article>{''.join(HTML_PARAGRAPHS)}</article></body></html>"


@pytest.mark.parametrize(
    ("record", "expected"),
    [
        (
            {"title": HEADLINE, "text": None, "maintext": BODY, "source_domain": "marlow.example"},
            {"body": BODY, "outlet": "marlow.example"},
        ),
        (
            {"articles": [{"title": HEADLINE, "content": BODY, "source": {"id": None, "name": "Marlow Post"}}]},
            {"body": BODY, "outlet": "Marlow Post"},
        ),
        ({"title": [f'<h1 class="title">{HEADLINE}</h1>'], "text": "It&#8217;s &lt;b&gt;"}, {"body": "It’s &lt;b&gt;"}),
        ({"title": ["\n", HEADLINE], "text": HTML_PARAGRAPHS}, {"body": BODY}),
        (
            {"title": [HEADLINE], "text": ["\n", "The ", "engineer", " spoke", ".", "Work starts."]},
            {"body": ["The engineer spoke.", "Work starts."]},
        ),
        (
            {"title": {"rendered": "Marlow&#32;<em>bridge</em> to close for repairs"}, "content": {"rendered": BODY}},
            {"body": BODY},
        ),
        ({"title": HEADLINE, "text": BODY, "date": 1772532000000}, {"body": BODY, "date": "2026-03-03T10:00:00+00:00"}),
    ],
    ids=["news-please", "newsapi", "entities", "scrapy-html", "scrapy-text-nodes", "wordpress-rest", "pandas-epoch"],
)
def test_wrapped_fields_are_decoded(read_file, record, expected):
    assert read_file("a.json", json.dumps(record)) == [{"id": 1, "headline": HEADLINE, **expected}]


def test_scrapy_xml_lists_are_paragraphs(read_file):
    values = "".join(f"<value>{text}</value>" for text in PARAGRAPHS)
    item = f"<item><title><value>{HEADLINE}</value></title><text>{values}</text></item>"
    rows = read_file("a.xml", f'<?xml version="1.0" encoding="utf-8"?>\n<items>{item * 2}</items>')
    assert rows == [{"id": row_id, "headline": HEADLINE, "body": PARAGRAPHS} for row_id in (1, 2)]


def format_wxr(*items):
    namespaces = 'xmlns:content="http://purl.org/rss/1.0/modules/content/" xmlns:wp="http://wordpress.org/export/1.2/"'
    elements = "".join(
        f"<item><title>{HEADLINE}</title><content:encoded><![CDATA[{content}]]></content:encoded>"
        f"<wp:post_id>{post_id}</wp:post_id><wp:post_type>{post_type}</wp:post_type></item>"
        for post_id, (post_type, content) in enumerate(items, 1)
    )
    prolog = '<?xml version="1.0"?>\n<!-- Go to Tools > Import. -->\n'
    return f"{prolog}<rss {namespaces}><channel><title>Marlow Post</title>{elements}</channel></rss>"


def test_wxr_gives_posts_without_captions_and_logs_skipped_items(read_file, caplog):
    classic = f'[caption id="attachment_7"]<img src="a.jpg" /> A heron[/caption]\n\n{BODY}\x0b'
    blocks = "".join(f"<!-- wp:paragraph -->{html}<!-- /wp:paragraph -->" for html in HTML_PARAGRAPHS)
    rows = read_file("a.xml", format_wxr(("post", classic), ("attachment", "A heron"), ("news", blocks)))
    assert [(row["id"], row["headline"], row["body"]) for row in rows] == [("1", HEADLINE, BODY), ("3", HEADLINE, BODY)]
    assert "1 'attachment'" in caplog.text


def test_truncated_wxr_is_rejected(read_file):
    with pytest.raises(IncongError, match="truncated"):
        read_file("a.xml", format_wxr(("post", BODY), ("post", BODY))[:-200])


def create_warc(responses, compress=False):
    archive = io.BytesIO()
    writer = WARCWriter(archive, gzip=compress)
    writer.write_record(writer.create_warcinfo_record("a.warc", {}))
    for index, (status, content_type, content) in enumerate(responses):
        headers = StatusAndHeaders(status, [("Content-Type", content_type)], "HTTP/1.1")
        url = f"https://marlow.example/{index}"
        writer.write_record(writer.create_warc_record(url, "response", io.BytesIO(content), http_headers=headers))
    return archive.getvalue()


@pytest.mark.parametrize("name", ["a.warc", "a.warc.gz"])
def test_warc_gives_one_row_per_page(read_file, caplog, name):
    responses = [
        ("200 OK", "text/html; charset=iso-8859-1", PAGE.replace("Marlow", "Marlów").encode("cp1252")),
        ("200 OK", "image/png", b"\x89PNG"),
        ("301 Moved", "text/html", b""),
        ("404 Not Found", "text/html", PAGE.encode()),
    ]
    row, failure = read_file(name, create_warc(responses, name.endswith(".gz")))
    assert (row["id"], row["headline"]) == ("https://marlow.example/0", HEADLINE.replace("Marlow", "Marlów"))
    assert (failure.code, "404" in failure.error) == ("download_failed", True)
    assert "Skipped 2 record(s)" in caplog.text


@pytest.mark.parametrize("removed_bytes", [100, *(len(PAGE) + count for count in range(4, 400, 48))])
def test_truncated_warc_is_rejected(read_file, removed_bytes):
    with pytest.raises(IncongError, match="truncated"):
        read_file("a.warc", create_warc([("200 OK", "text/html", PAGE.encode())] * 2)[:-removed_bytes])
