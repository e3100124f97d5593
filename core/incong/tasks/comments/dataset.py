"""Training examples for comments: from labelled rows, from real threads, or synthesised from articles."""

import random
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import batched
from zlib import crc32

from incong.config import Settings
from incong.errors import IncongError, RowError
from incong.items import Comment, Post
from incong.models.comments.overlap import assign_fold
from incong.models.estimator import Dataset
from incong.plugins.registry import get_registry
from incong.preprocessing.articles import parse_binary_label
from incong.preprocessing.rows import iter_valid_items
from incong.readers.schema import Row
from incong.tasks.comments.markup import strip_markup
from incong.tasks.comments.rows import parse_comment
from incong.tasks.comments.threads import sample_thread
from incong.text.language import Language

DATA_HELP = (
    "Give comments with their posts (post_title, post_body, comment, and `label` 1 for off topic if you have it), "
    "or a few thousand news articles (headline, body), or both."
)
_MIN_POST_COUNT = 8
_MAX_ARTICLE_COUNT = 2500
_MAX_ARTICLE_COUNT_WITH_COMMENTS = 800
"""Fewer articles are used beside real comments, so that synthetic examples do not dominate."""
_MIN_REAL_COMMENT_COUNT = 1000
_MAX_SYNTHETIC_COMMENTS = 8
_COMMENTS_PER_CONTEXT = 8
_TARGET_COMMENT_COUNT = 16_000
"""With fewer real comments, each is used in up to `_MAX_REPEATS` random contexts."""
_MAX_REPEATS = 4
_CONTEXT_SIZES = (0, 0, 1, 1, 2, 4, 8, 20, 50, 50, 50)
_DIGRESSION_RATE = 0.3
_LABELS = {"relevant": 0, "ham": 0, "off_topic": 1, "off topic": 1, "spam": 1}
type Thread = list[Comment]


def parse_comment_label(value: object) -> int | None:
    """Return 1 if `value` means off topic or spam, 0 if it means relevant, and None if it is empty."""
    name = str(value).strip().lower()
    return _LABELS[name] if name in _LABELS else parse_binary_label(value)


def prepare_dataset(rows: Iterable[Row], settings: Settings) -> Dataset[Comment]:
    """Split `rows` by post into training and validation examples, seeded by `settings.seed`."""
    language, rng = get_registry().get_language(settings.lang), random.Random(settings.seed)
    threads = _group_threads(rows, language)
    if len(threads) < _MIN_POST_COUNT:
        raise IncongError(
            f"Training needs {_MIN_POST_COUNT} different posts, and there are {len(threads)}. {DATA_HELP}"
        )
    rng.shuffle(threads)
    real_threads = [thread for thread in threads if any(item.comment for item in thread)]
    articles = [thread for thread in threads if not any(item.comment for item in thread)]
    generator = _ExampleGenerator(threads, language, rng)
    max_article_count = _MAX_ARTICLE_COUNT_WITH_COMMENTS if generator.has_real_comments else _MAX_ARTICLE_COUNT
    train, validation, corpus = list[Comment](), list[Comment](), list[Comment]()
    for group, max_count in ((real_threads, len(real_threads)), (articles, max_article_count * settings.per_article)):
        validation_count = min(250, max(2, len(group) // 8))
        validation += generator.generate_examples(group[:validation_count])
        corpus += [item for thread in group[validation_count:] for item in thread if not item.label]
        train_threads = group[validation_count : validation_count + max_count]
        for fold in (0, 1):
            fold_threads = [thread for thread in train_threads if assign_fold(thread[0].post_id) == fold]
            train += generator.generate_examples(fold_threads, generator.repeat_count if group is real_threads else 1)
    if not corpus or any({item.label for item in split} != {0, 1} for split in (train, validation)):
        raise IncongError(f"There are too few relevant and off-topic comments to train and validate on. {DATA_HELP}")
    counts = {"posts_with_comments": len(real_threads), "articles": len(articles), "pairs": len(train)}
    return Dataset(train, validation, corpus, counts | {"validation": len(validation)})


def _group_threads(rows: Iterable[Row], language: Language) -> list[Thread]:
    def parse_row(row: Row) -> Comment:
        item = parse_comment({**row, "wordless": not row.get("comment")}, language.code)
        if item.lang != language.code:
            raise RowError(f"The row is in {item.lang!r}, not in {language.code!r}.", "wrong_language")
        item.label = parse_comment_label(row.get("label")) if item.comment else None
        item.comment = strip_markup(item.comment)
        return item

    threads: dict[Post, Thread] = {}
    for item in iter_valid_items(rows, parse_row):
        if thread := threads.setdefault(item.post, []):
            item.post_title, item.post_body = thread[0].post  # Share one copy of the text.
        item.post_id = thread[0].post_id if thread else str(crc32("\n".join(item.post).encode(errors="replace")))
        thread.append(item)
    return list(threads.values())


class _ExampleGenerator:
    """An unlabelled comment is relevant under its post and off topic under another, so its wording predicts nothing."""

    def __init__(self, threads: Sequence[Thread], language: Language, rng: random.Random) -> None:
        self.language, self.rng = language, rng
        self.use_labels = any(item.label for thread in threads for item in thread)
        comments = [item.comment for thread in threads for item in thread if item.comment]
        self.repeat_count = min(_MAX_REPEATS, max(1, _TARGET_COMMENT_COUNT // max(1, len(comments))))
        self.has_real_comments = len(comments) >= _MIN_REAL_COMMENT_COUNT
        self.noise_texts = comments if self.has_real_comments else [thread[0].post_body for thread in threads]

    def generate_examples(self, threads: Sequence[Thread], repeat_count: int = 1) -> Iterator[Comment]:
        """Yield labelled comments, using each comment of `threads` in `repeat_count` random contexts."""
        threads = [
            [item for item in thread if item.comment] or self._synthesize_thread(thread[0]) for thread in threads
        ]
        threads = [thread for thread in threads if thread]
        # A donor of another kind, such as a forum thread for a video, would be too easy to detect.
        donors = {kind: [thread for thread in threads if bool(thread[0].post_body) == kind] for kind in (False, True)}
        for thread in threads * repeat_count:
            labelled = [item for item in thread if self.use_labels and item.label is not None]
            for items in batched(labelled, _COMMENTS_PER_CONTEXT):
                context = sample_thread(self._sample_context(thread))
                yield from (replace(item, thread=context) for item in items)
            unlabelled = [item.comment for item in thread if not self.use_labels or item.label is None]
            for comments in batched(self.rng.sample(unlabelled, len(unlabelled)), _COMMENTS_PER_CONTEXT):
                yield from self._generate_pairs(thread, list(comments), donors[bool(thread[0].post_body)])

    def _generate_pairs(self, thread: Thread, comments: list[str], donors: Sequence[Thread]) -> Iterator[Comment]:
        """Yield `comments` as relevant to `thread`, and as many comments from `donors` as off topic."""
        rng = self.rng
        candidates = [donor for donor in rng.choices(donors, k=3 * _COMMENTS_PER_CONTEXT) if donor is not thread]
        if not candidates:
            return
        moved = [rng.choice(donor).comment for donor in candidates[: len(comments)]]
        # Real threads contain off-topic comments too, sometimes several on one topic.
        contamination = rng.choice((0, 0.1, 0.2, 0.4))
        context = [
            rng.choice(rng.choice(candidates)).comment if rng.random() < contamination else text
            for text in self._sample_context(thread)
        ]
        digression = [item.comment for item in rng.choices(candidates[-1], k=3)]
        if rng.random() < _DIGRESSION_RATE:
            context, moved[-1] = context + digression, digression[0]
        elif not context and len(comments) > 2:  # Long comments are rare, so some are made by concatenation.
            comments, moved = [*comments, "\n".join(comments[:3])], [*moved, "\n".join(digression)]
        host = replace(self._truncate_post(thread[0]), thread=sample_thread(context))
        for label, texts in enumerate((comments, moved)):
            yield from (replace(host, comment=text, label=label) for text in texts)

    def _sample_context(self, thread: Thread) -> list[str]:
        return [item.comment for item in self.rng.sample(thread, min(len(thread), self.rng.choice(_CONTEXT_SIZES)))]

    def _truncate_post(self, item: Comment) -> Comment:
        """Return `item` with a random part of its post, since users often have only a title or a caption."""
        part, length = (
            self.rng.choice(("all", "all", "all", "all", "title", "start", "body")),
            self.language.paragraph_length,
        )
        if part == "title" and item.post_title:
            return replace(item, post_body="")
        if part == "body" and item.post_body:
            return replace(item, post_title="", post_body=item.post_body[: 2 * length])
        return replace(item, post_body=item.post_body[:length]) if part == "start" else item

    def _synthesize_thread(self, article: Comment) -> Thread:
        """Remove sentences from `article`, and make a comment from each, with some title words and unrelated words."""
        language, rng = self.language, self.rng
        sentences, span = language.sentences(article.post_body), language.paragraph_length // 8
        indices = rng.sample(range(len(sentences)), min(_MAX_SYNTHETIC_COMMENTS, len(sentences) // 2))
        body = language.joiner.join(sentence for index, sentence in enumerate(sentences) if index not in indices)
        thread, title_words = [], language.pieces(article.post_title)
        for index in indices:
            pieces = language.pieces(sentences[index])
            words = rng.sample(pieces, min(len(pieces), rng.randint(5, 16)))
            words += rng.sample(title_words, min(len(title_words), rng.choice((0, 0, 1, 2, 3))))
            for text in rng.choices(self.noise_texts, k=int(2 ** rng.uniform(0, 2.3))):
                start = rng.randrange(max(1, len(text) - span))
                words += language.pieces(text[start : start + span])[bool(start) : 5]
            thread.append(replace(article, post_body=body, comment=" ".join(words)))
        return thread
