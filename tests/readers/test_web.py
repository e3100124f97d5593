"""Pages, feeds and downloads. Every request goes to a loopback server that the test starts."""

import asyncio
import gzip
import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from incong.errors import IncongError
from incong.readers import web
from incong.readers.feeds import iter_feed_entries
from incong.readers.reader import read_rows
from incong.readers.schema import ARTICLES, ReadOptions
from incong.readers.web import DownloadError, download_url

HEADLINE = "Ferry fares to double at Café Pier"
PARAGRAPHS = [
    f"Fares on route {number} of the Marlow ferry will double in May, the council said on Monday."
    for number in range(5)
]
BODY = "\n\n".join(PARAGRAPHS)
HTML_BODY = "".join(f"<p>{text}</p>" for text in PARAGRAPHS)
CAPTION = '<media:content url="a.jpg"><media:title>Heron</media:title><media:description>A heron at dawn.</media:description></media:content>'
HTML = {"Content-Type": "text/html"}


def format_page(headline=HEADLINE, charset=None):
    declaration = f'<meta charset="{charset}">' if charset else ""
    return f"""<!doctype html><html><head>{declaration}<title>{headline} - Marlow Post</title></head><body>
<nav><h1>Post</h1><a href="/">Home</a></nav><article><h1>{headline}</h1>{HTML_BODY}</article></body></html>"""


def format_feed(*items):
    namespaces = 'xmlns:content="http://purl.org/rss/1.0/modules/content/" xmlns:media="http://search.yahoo.com/mrss/"'
    elements = "".join(f"<item>{item}<title>Fares &amp; fees</title></item>" for item in items)
    return f'<?xml version="1.0"?><rss version="2.0" {namespaces}><channel><title>Marlow Post</title>{elements}</channel></rss>'


def format_content(html, tag="content:encoded"):
    return f"<{tag}><![CDATA[{html}]]></{tag}>"


class MockHandler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.requests.append((self.path, self.headers))
        responses = self.server.routes.get(self.path, [(404, {}, b"")])
        status, headers, content = responses.pop(0) if len(responses) > 1 else responses[0]
        self.send_response(status)
        for name, value in headers.items():
            self.send_header(name, value)
        self.end_headers()
        with suppress(ConnectionError):
            while content is None and not self.server.stopped.wait(0.02):  # An endless, slow body.
                self.wfile.write(b" ")
            self.wfile.write(content or b"")


@pytest.fixture
def server(monkeypatch):
    """`routes` maps a path to its successive (status, headers, content) responses; the last one repeats."""
    monkeypatch.setattr(web, "RETRY_DELAYS_SECONDS", (0, 0))
    with ThreadingHTTPServer(("127.0.0.1", 0), MockHandler) as server:
        server.url = f"http://127.0.0.1:{server.server_port}"
        server.routes = {"/story": [(200, HTML, format_page().encode())]}
        server.requests, server.stopped = [], threading.Event()
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield server
        server.stopped.set()
        server.shutdown()


def read_urls(*urls):
    return list(read_rows(urls, ARTICLES, ReadOptions(allow_urls=True)))


@pytest.mark.parametrize(
    ("headline", "charset", "encoding"),
    [
        (HEADLINE, "utf-8", "utf-8"),
        (HEADLINE, "utf-16", "utf-16"),
        ("“Fares” to double at Café Pier", "iso-8859-1", "cp1252"),
        ("东港市长李镕宣布渡轮票价上调", "gb2312", "gbk"),
        ("恒春渡輪碼頭裏的票價將上漲", "big5", "cp950"),
        ("东港渡轮票价五月起上调", "gb2312", "utf-8"),
    ],
)
def test_saved_page_is_decoded_with_declared_charset_or_superset(read_file, headline, charset, encoding):
    (row,) = read_file("a.html", format_page(headline, charset).encode(encoding))
    assert (row["headline"], row["body"].splitlines()[-5:]) == (headline, PARAGRAPHS)


def test_page_with_undeclared_legacy_encoding_requires_encoding_option(read_file):
    content = format_page().encode("cp1252")
    assert "--encoding" in read_file("a.html", content)[0].error
    assert read_file("a.html", content, encoding="cp1252")[0]["headline"] == HEADLINE


def test_front_page_is_not_an_article(read_file):
    teasers = "".join(f'<h2><a href="/{i}">Story {i}</a></h2><p>{PARAGRAPHS[i % 5]} {i}</p>' for i in range(20))
    (failure,) = read_file("a.html", f"<html><head><title>Marlow Post</title></head><body>{teasers}</body></html>")
    assert failure.code == "not_article"


def test_real_pages_are_extracted(data):
    front_page = data / "inputs/html/prothomalo_homepage.html"
    pages = sorted(set(front_page.parent.glob("*.html")) - {front_page})
    assert all(len(row["body"]) > 200 and len(row["headline"]) > 10 for row in read_rows(pages, ARTICLES))
    assert next(read_rows([front_page], ARTICLES)).code == "not_article"


@pytest.mark.parametrize(
    "item",
    [
        f"<description>A teaser.</description>{CAPTION}{format_content(HTML_BODY)}",
        f"{CAPTION}<description>A teaser.</description>{format_content(HTML_BODY)}",
        format_content(f"<figure><img src=a.jpg><figcaption>A heron.</figcaption></figure>{HTML_BODY}"),
        format_content(f'{HTML_BODY}<p>The post <a href="a">Fares</a> appeared first on <a href="/">Post</a>.</p>'),
        format_content(HTML_BODY, "description") + CAPTION,
    ],
    ids=range(5),
)
def test_feed_entry_body_is_the_full_story(read_file, item):
    (row,) = read_file("a.rss", format_feed(f"<link>a</link>{item}"))
    assert (row["headline"], row["body"], row["outlet"]) == ("Fares & fees", BODY, "Marlow Post")


@pytest.mark.parametrize(
    "item",
    [
        f"<description>{PARAGRAPHS[0]}</description>{CAPTION}",
        format_content("<figure><img src=a.jpg><figcaption>A heron at dawn.</figcaption></figure>"),
        format_content(f"... {PARAGRAPHS[0]}"),
        format_content(f"{HTML_BODY}<p>Passengers said [&#8230;]</p>"),
        format_content(f'{HTML_BODY}<a href="a#more">বিস্তারিত</a>'),
        format_content(f"{HTML_BODY}<p>Read more</p>", "description"),
    ],
    ids=range(6),
)
def test_caption_or_teaser_is_never_the_body(read_file, item):
    assert read_file("a.rss", format_feed(f"<link>a</link>{item}"))[0].code == "no_full_text"


def test_feed_entry_has_stable_id_and_utc_date():
    feed = format_feed(
        '<guid isPermaLink="false">g1</guid><link>a</link><pubDate>Tue, 03 Mar 2026 10:00:00 +0600</pubDate>',
        "<link>b</link>",
    )
    first, second = iter_feed_entries(feed.encode(), "https://marlow.example/feed")
    assert (first.id, first.date, second.id) == ("g1", "2026-03-03T04:00:00+00:00", "https://marlow.example/b")


def test_revision_changes_with_teaser():
    feed = format_feed(*(f"<link>a</link><description>{teaser}</description>" for teaser in ("Up.", "Up.", "Down.")))
    first, same, edited = iter_feed_entries(feed.encode(), "a.rss")
    assert first.revision == same.revision != edited.revision


def test_truncated_feed_yields_complete_entries_then_raises():
    entries = iter_feed_entries(format_feed(*[format_content(HTML_BODY)] * 2).encode()[:-100], "a.rss")
    assert next(entries).body == BODY
    with pytest.raises(IncongError, match="truncated"):
        next(entries)


def test_feed_links_resolve_against_redirect_target(server):
    feed = format_feed("<link>../story</link><description>A teaser.</description>", "<link>gone</link>")
    server.routes |= {"/a/b/feed": [(301, {"Location": "/c/feed"}, b"")], "/c/feed": [(200, HTML, feed.encode())]}
    row, failure = read_urls(f"{server.url}/a/b/feed")
    assert (row["id"], row["headline"]) == (f"{server.url}/story", "Fares & fees")
    assert row["body"].splitlines()[-5:] == PARAGRAPHS
    assert (failure.id, failure.code, "404" in failure.error) == (f"{server.url}/c/gone", "download_failed", True)


def test_saved_feed_cannot_link_to_private_address(read_file, server):
    (failure,) = read_file("a.rss", format_feed(f"<link>{server.url}/story</link>"), allow_urls=True)
    assert ("private address" in failure.error, server.requests) == (True, [])


def test_private_address_is_rejected_at_connection_time(server, monkeypatch):
    async def resolve_nothing(host):
        return []

    monkeypatch.setattr(web, "_resolve_host", resolve_nothing)
    with pytest.raises(DownloadError, match="private address"):
        download_url(f"{server.url}/story")
    assert server.requests == []


def test_atom_id_is_not_used_as_link():
    entry = "<entry><id>urn:marlow:7</id><title>Fares</title><summary>Fares rise.</summary></entry>"
    (entry,) = iter_feed_entries(f'<feed xmlns="http://www.w3.org/2005/Atom">{entry}</feed>'.encode(), "a.atom")
    assert (entry.id, entry.link, entry.body) == ("urn:marlow:7", None, "Fares rise.")


def test_downloads_require_allow_urls(read_file, server):
    with pytest.raises(IncongError, match="allow_urls"):
        list(read_rows([f"{server.url}/story"], ARTICLES))
    assert read_file("a.rss", format_feed(f"<link>{server.url}/story</link>"))[0].code == "no_full_text"


@pytest.mark.parametrize(
    ("content_type", "content"),
    [
        ("text/html; charset=gb2312", format_page("东港市长李镕宣布渡轮票价上调")),
        ("text/html; charset=gbk", "Notice: undefined index\n" + format_page("东港市长李镕宣布渡轮票价上调")),
        ("text/html; charset=iso-8859-1", format_page("东港市长李镕宣布渡轮票价上调", "gbk")),
        ("text/html; charset=gbk", '{"title": "东港市长李镕宣布渡轮票价上调", "text": "b"}'),
        ("text/csv; charset=gbk", "title,text\n东港市长李镕宣布渡轮票价上调,b\n"),
    ],
    ids=range(5),
)
def test_download_uses_declared_charset_and_content_type(server, content_type, content):
    server.routes["/a?page=1.txt"] = [(200, {"Content-Type": content_type}, content.encode("gbk"))]
    assert read_urls(f"{server.url}/a?page=1.txt")[0]["headline"] == "东港市长李镕宣布渡轮票价上调"


@pytest.mark.parametrize(
    ("status", "headers", "request_count"), [(503, {}, 3), (404, {}, 1), (429, {"Retry-After": "3600"}, 1)]
)
def test_retries_are_bounded_and_error_has_status(server, status, headers, request_count):
    server.routes["/a"] = [(status, headers, b"")]
    with pytest.raises(DownloadError, match=f"HTTP status {status}") as raised:
        download_url(f"{server.url}/a")
    assert (raised.value.status, len(server.requests)) == (status, request_count)


def test_transient_status_is_retried(server):
    server.routes["/a"] = [(503, {}, b""), (200, {}, b"ok")]
    assert download_url(f"{server.url}/a").content == b"ok"


def test_total_timeout_ends_slow_response(server):
    server.routes["/a"] = [(200, HTML, None)]
    with pytest.raises(DownloadError, match="total timeout"):
        download_url(f"{server.url}/a", timeout=0.3)


def test_size_limit_applies_after_decompression(server):
    server.routes["/a"] = [(200, {"Content-Encoding": "gzip"}, gzip.compress(bytes(1_000_000)) * 21)]
    with pytest.raises(DownloadError, match="exceeds the limit"):
        download_url(f"{server.url}/a")


def test_conditional_request_returns_not_modified(server):
    server.routes["/a"] = [(304, {"ETag": '"v1"', "Last-Modified": "Tue, 03 Mar 2026 10:00:00 GMT"}, b"")]
    download = download_url(f"{server.url}/a", headers={"If-None-Match": '"v1"'})
    assert (download.status, download.etag, download.last_modified) == (304, '"v1"', "Tue, 03 Mar 2026 10:00:00 GMT")
    assert server.requests[0][1]["If-None-Match"] == '"v1"'


def test_proxy_variable_is_used(server, monkeypatch):
    monkeypatch.setenv("http_proxy", server.url)
    monkeypatch.setenv("no_proxy", "")
    server.routes[f"{server.url}/a"] = [(200, {}, b"proxied")]  # Only a proxy receives the absolute URL.
    assert download_url(f"{server.url}/a").content == b"proxied"


def test_download_works_inside_running_event_loop(server):
    async def get_status():
        return download_url(f"{server.url}/story").status

    assert asyncio.run(get_status()) == 200
