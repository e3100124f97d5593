"""A tagger as a token feature."""

from collections.abc import Callable, Sequence

import numpy as np


class OneHotTags:
    """One-hot encodes the output of `tagger` with one column for each of `tags`. Any other tag gives zeros."""

    def __init__(self, tags: Sequence[str], tagger: Callable[[Sequence[Sequence[str]]], list[list[str]]]) -> None:
        self.width = len(tags)
        self._columns = {tag: column for column, tag in enumerate(tags)}
        self._rows = np.eye(self.width + 1, self.width, dtype=np.float32)
        self._tagger = tagger

    def __call__(self, texts: Sequence[Sequence[str]]) -> list[np.ndarray]:
        # Taggers fail on an empty text, or skip it.
        non_empty_texts = [tokens for tokens in texts if tokens]
        tag_lists = iter(self._tagger(non_empty_texts) if non_empty_texts else ())
        return [
            self._rows[[self._columns.get(tag, -1) for _, tag in zip(tokens, next(tag_lists), strict=True)]]
            if tokens
            else self._rows[:0]
            for tokens in texts
        ]
