"""Invented articles, their feeds and pages, and a loopback server for them."""

import hashlib
import json
import threading
from contextlib import contextmanager, suppress
from html import escape
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

_EXAMPLE_LINES = (Path(__file__).parents[2] / "examples" / "articles.jsonl").read_text(encoding="utf-8").splitlines()
EXAMPLES = {row["id"]: {key: row[key] for key in ("id", "headline", "body")} for row in map(json.loads, _EXAMPLE_LINES)}
SEA_WALL = EXAMPLES["en-sound"]
FLAGGED = {
    "id": "flagged",
    "headline": "Tarnwick choir cancels spring concert as soprano quits over Mozart programme",
    "body": EXAMPLES["en-faulty"]["body"],
}
PAYWALLED = {
    "id": "paywalled",
    "headline": "Ferry fares to double",
    "body": "Subscribe now to read this article. Already a subscriber? Sign in.",
    "link": None,
}


def format_paragraphs(article):
    return "".join(f"<p>{escape(paragraph)}</p>" for paragraph in article["body"].split("\n\n"))


def format_page(article):
    headline = escape(article["headline"])
    return f"""<!doctype html><html><head><meta charset="utf-8"><title>{headline}</title></head>
<body><article><h1>{headline}</h1>{format_paragraphs(article)}</article></body></html>"""


def format_feed(articles, outlet="Marlow Post"):
    """Return RSS for `articles`. The link is /ID unless an article has `link`; one with `teaser` omits its body."""
    items = []
    for article in articles:
        link = article.get("link", f"/{article['id']}")
        elements = {
            'guid isPermaLink="false"': article["id"],
            "title": escape(article["headline"]),
            "link": link,
            "pubDate": article.get("date"),
            "description": article.get("teaser"),
            "content:encoded": None if "teaser" in article else format_paragraphs(article),
        }
        content = "".join(f"<{tag}>{escape(text)}</{tag.split()[0]}>" for tag, text in elements.items() if text)
        items.append(f"<item>{content}</item>")
    namespace = 'xmlns:content="http://purl.org/rss/1.0/modules/content/"'
    return f'<rss version="2.0" {namespace}><channel><title>{escape(outlet)}</title>{"".join(items)}</channel></rss>'


def write_feed(path, articles, outlet="Marlow Post"):
    path.write_text(format_feed(articles, outlet), encoding="utf-8")
    return path


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        site = self.server
        response = site.responses.get(self.path, 404)
        response = response() if callable(response) else response
        content = b"" if isinstance(response, int) else response.encode()
        status = response if isinstance(response, int) else 200
        validator = f'"{hashlib.sha256(content).hexdigest()}"'
        response_header, request_header = site.validator_headers
        if status == 200 and self.headers[request_header] == validator:
            status, content = 304, b""
        site.requests.append((self.path, status))
        with suppress(ConnectionError):
            self.send_response(status)
            self.send_header(response_header, validator)
            self.send_header("Content-Length", str(len(content)))
            self.end_headers()
            self.wfile.write(content)

    def log_message(self, *_):
        pass


@contextmanager
def run_site():
    """Yield a server whose `responses` maps a path to text, a status, or a function that returns either."""
    with ThreadingHTTPServer(("127.0.0.1", 0), _Handler) as site:
        site.responses, site.requests, site.url = {}, [], f"http://127.0.0.1:{site.server_port}"
        site.validator_headers = ("ETag", "If-None-Match")
        threading.Thread(target=site.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield site
        finally:
            site.shutdown()
