"""A batch of articles as network inputs and labels."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from incong.items import Article

UNLABELLED = -1


@dataclass
class Batch:
    """`headlines` and `paragraphs` are in the input format of the node encoder."""

    headlines: Any
    paragraphs: Any
    paragraph_counts: np.ndarray
    labels: np.ndarray
    paragraph_labels: np.ndarray


def build_batch(articles: Sequence[Article], encode_texts: Callable[[Sequence[str]], Any]) -> Batch:
    """Return the batch of `articles`, with their headlines and paragraphs converted by `encode_texts`."""
    return Batch(
        encode_texts([article.headline for article in articles]),
        encode_texts([paragraph for article in articles for paragraph in article.paragraphs]),
        np.array([len(article.paragraphs) for article in articles]),
        np.array([article.label or 0 for article in articles], np.float32),
        np.array([label for article in articles for label in _get_paragraph_labels(article)], np.float32),
    )


def _get_paragraph_labels(article: Article) -> list[int]:
    """A congruent article's paragraphs are all negative. An incongruent one's are unlabelled if none is positive."""
    if article.label and any(article.paragraph_labels or ()):
        return list(article.paragraph_labels or ())
    return [UNLABELLED if article.label else 0] * len(article.paragraphs)
