"""A corpus on disk, with the date, outlet and size of each article in memory for splitting and donor search."""

import logging
from array import array
from collections.abc import Iterable, Iterator
from dataclasses import replace
from hashlib import blake2b

import numpy as np

from incong.items import Article
from incong.preprocessing.dates import parse_date
from incong.text.language import Language
from incong.utils.disk_list import DiskBackedList

log = logging.getLogger(__name__)
UNDATED = -1


def hash_text(*texts: str) -> int:
    """Hash the concatenation of `texts`, ignoring whitespace. Unlike `hash`, it is the same in every process."""
    text = "".join("".join(texts).split())
    return int.from_bytes(blake2b(text.encode(errors="replace"), digest_size=8).digest())


class ArticleStore:
    """Stores `articles`, skipping any that repeats an earlier headline or body, so that none leaks across splits."""

    def __init__(self, articles: Iterable[Article], language: Language) -> None:
        self.language = language
        self.duplicate_count = 0
        self.indices_by_body_hash: dict[int, int] = {}
        """Maps the hash of each body to its article's index."""
        self._attributes = array("q")
        self.articles: DiskBackedList[Article] = DiskBackedList(self._index_articles(articles))
        self.days, self.outlets, self.paragraph_counts = np.frombuffer(self._attributes, np.int64).reshape(-1, 3).T
        if self.duplicate_count:
            log.info("Skipped %s articles that repeat an earlier headline or body.", f"{self.duplicate_count:,}")

    def __len__(self) -> int:
        return len(self.articles)

    def _index_articles(self, articles: Iterable[Article]) -> Iterator[Article]:
        headline_hashes: set[int] = set()
        outlet_ids: dict[str | None, int] = {}
        for article in articles:
            headline_hash, body_hash = hash_text(article.headline), hash_text(*article.paragraphs)
            if headline_hash in headline_hashes or body_hash in self.indices_by_body_hash:
                self.duplicate_count += 1
                continue
            headline_hashes.add(headline_hash)
            self.indices_by_body_hash[body_hash] = len(self.indices_by_body_hash)
            day = parse_date(article.date, self.language) if article.date else None
            outlet_id = outlet_ids.setdefault(article.outlet, len(outlet_ids))
            self._attributes.extend((day.toordinal() if day else UNDATED, outlet_id, len(article.paragraphs)))
            yield replace(article, date=day.isoformat()) if day else article
