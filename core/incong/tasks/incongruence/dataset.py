"""The training data: labelled rows as they are, and examples generated from unlabelled ones."""

import logging
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from random import Random
from typing import Any

import numpy as np

from incong.config import Settings
from incong.errors import IncongError
from incong.generation.article_store import ArticleStore, hash_text
from incong.generation.augmentation import ExampleAugmenter
from incong.generation.donors import NO_DONOR, DonorFilter, DonorSearch
from incong.generation.pairs import GenerationConfig, fetch_pairs, make_examples, plan_pairs
from incong.generation.splits import group_into_pools, split_by_outlet_and_date
from incong.items import Article
from incong.models.estimator import Dataset
from incong.plugins.registry import get_registry
from incong.preprocessing.articles import iter_valid_articles
from incong.preprocessing.story import find_story
from incong.readers.schema import Row
from incong.utils.disk_list import DiskBackedList
from incong.utils.progress import track_progress

log = logging.getLogger(__name__)
FOLDS = 3
MIN_ARTICLES = 20
_VALIDATION = FOLDS
_VALIDATION_FRACTION, _MAX_VALIDATION = 0.12, 3000
_GENERATED_ID = re.compile(r"(train|validation|test)-\d+")
_SPLIT_NAMES = {"dev": "validation", "val": "validation", "valid": "validation"}
_SKIP_REASONS = {
    "test_rows": "of the test split",
    "unjudged": "with no story, or too short a one",
    "cryptic": "whose headline shares no word with the story",
}


def prepare_dataset(rows: Iterable[Row], settings: Settings) -> Dataset[Article]:
    """Build the training and validation articles from `rows`."""
    return _DatasetBuilder(settings).build(rows)


class _DatasetBuilder:
    def __init__(self, settings: Settings) -> None:
        self.settings, self.language = settings, get_registry().get_language(settings.lang)
        self.train, self.validation, self.corpus = (
            DiskBackedList[Article](),
            DiskBackedList[Article](),
            DiskBackedList[Article](),
        )
        self.labelled = DiskBackedList[tuple[Article, str]]()
        self.counts = Counter[str]()

    def build(self, rows: Iterable[Row]) -> Dataset[Article]:
        store = ArticleStore(self._iter_unlabelled(rows), self.language)
        parts = self._generate_examples(store) if len(store) >= MIN_ARTICLES else None
        if parts is None and len(store):
            log.warning("Skipped %d unlabelled article(s): too few to make examples from.", len(store))
        self._add_labelled(store, parts)
        for name, reason in _SKIP_REASONS.items():
            if self.counts[name]:
                log.info("Skipped %s row(s) %s.", f"{self.counts[name]:,}", reason)
        for name, examples in (("training", self.train), ("validation", self.validation)):
            if not _has_both_classes(examples):
                raise IncongError(
                    f"The {name} data lacks congruent or incongruent examples. Give at least {MIN_ARTICLES} distinct "
                    "unlabelled articles, or more labelled ones of both classes."
                )
        sizes = {"articles": len(store), "labelled": len(self.labelled), "duplicates": store.duplicate_count}
        sizes |= {"train": len(self.train), "validation": len(self.validation)}
        return Dataset(self.train, self.validation, self.corpus, sizes | self.counts)

    def _iter_unlabelled(self, rows: Iterable[Row]) -> Iterator[Article]:
        """Yield the unlabelled articles of `rows`, and store the labelled ones."""
        for row, article in iter_valid_articles(rows, self.settings.lang, self.settings.chunker):
            story, split = find_story(article, self.language), _get_split_name(row)
            if split == "test":
                self.counts["test_rows"] += 1
            elif story.status != "ok" or story.roundup or len(story.paragraph_indices) < self.settings.min_paragraphs:
                self.counts["unjudged"] += 1
            elif article.label is None:
                yield story.article
            else:
                self.labelled.extend([(story.article, split)])

    def _generate_examples(self, store: ArticleStore) -> np.ndarray:
        """Return each article's part: its fold, or validation, which holds each outlet's latest."""
        fraction = min(_VALIDATION_FRACTION, _MAX_VALIDATION / len(store)) if len(store) > 200 else 0.25
        fractions = [(1 - fraction) / FOLDS] * FOLDS + [fraction]
        parts = split_by_outlet_and_date(
            store.days, store.outlets, fractions, np.random.default_rng(self.settings.seed)
        )
        for index in np.flatnonzero(parts != _VALIDATION).tolist():
            self.corpus.extend([replace(store.articles[index], fold=int(parts[index]))])
        search = DonorSearch(store, DonorFilter(), self.settings.seed)
        groups = group_into_pools(parts if self.settings.varied else parts // _VALIDATION, store.outlets)
        for pool in track_progress(groups, "Generating examples"):
            part = int(parts[pool[0]])
            if self.settings.varied:
                examples = self._augment_pool(pool, search, np.flatnonzero(parts == part), part)
            else:
                config = GenerationConfig(self.settings.sampling, headline_swaps=0, seed=self.settings.seed)
                pairs = fetch_pairs(plan_pairs(pool, search, config, self.settings.per_article), store, int(pool[0]))
                examples = (example.article for pair in pairs for example in make_examples(pair, config))
            (self.validation if part == _VALIDATION else self.train).extend(examples)
        return parts

    def _augment_pool(
        self, pool: np.ndarray, search: DonorSearch, fold_indices: np.ndarray, part: int
    ) -> Iterator[Article]:
        articles, sampling = search.store.articles, self.settings.sampling
        rng = Random(f"{self.settings.seed}/{pool[0]}")
        fold = None if part == _VALIDATION else part
        lists = (
            self.language.read_data_lines(name)[fold :: 1 if fold is None else FOLDS]
            for name in ("furniture", "adverts")
        )
        augmenter = ExampleAugmenter(self.language, rng, *lists)
        random = search.find_similar_donors(pool) if sampling == "similar" else search.sample_random_donors(pool)
        similar = random if sampling != "mixed" else search.find_similar_donors(pool)
        for index, similar_donors, random_donors in zip(pool.tolist(), similar.tolist(), random.tolist(), strict=True):
            # Some donors come from any outlet, or the network would never meet a wholly foreign paragraph.
            random_donors = (
                [*random_donors[:3], int(rng.choice(fold_indices))] if sampling == "mixed" else random_donors
            )
            similar_donors, random_donors = (
                [articles[donor] for donor in donors if donor not in (NO_DONOR, index)]
                for donors in (similar_donors, random_donors)
            )
            article = replace(articles[index], fold=fold)
            # A cryptic headline would teach that any headline fits. Validation keeps them, as users will bring them.
            if fold is None or augmenter.has_word_overlap(article.headline, article):
                yield from augmenter.generate_examples(
                    article, similar_donors, random_donors, self.settings.per_article
                )
            else:
                self.counts["cryptic"] += 1

    def _add_labelled(self, store: ArticleStore, parts: np.ndarray | None) -> None:
        """Rows that share a headline or a body stay on one side, which is that of the same body in the corpus."""
        has_validation = any(split == "validation" for _, split in self.labelled)
        part_by_hash: dict[int, int] = {}
        class_counts = Counter[int | None]()
        for article, split in self.labelled:
            body, headline = hash_text(*article.paragraphs), hash_text(article.headline)
            part = part_by_hash.get(body, part_by_hash.get(headline))
            if parts is not None and body in store.indices_by_body_hash:
                part = int(parts[store.indices_by_body_hash[body]])
            elif part is None:
                # Round-robin assignment puts both classes in validation, however few the rows.
                class_counts[article.label] += 1
                held_out = not has_validation and class_counts[article.label] % 7 == 2
                part = _VALIDATION if split == "validation" or held_out else class_counts[article.label] % FOLDS
                if part != _VALIDATION and article.label == 0:
                    self.corpus.extend([replace(article, fold=part)])
            part_by_hash[body] = part_by_hash[headline] = part
            if split == "validation" or (part == _VALIDATION and not (has_validation and split == "train")):
                self.validation.extend([article])
            else:
                self.train.extend([replace(article, fold=part % FOLDS)])


def _get_split_name(row: Mapping[str, Any]) -> str:
    """Return the split in the `split` column of `row`, or in an id that `generate` gave it."""
    generated = _GENERATED_ID.fullmatch(str(row.get("id")))
    split = str(row.get("split") or (generated[1] if generated else "")).strip().lower()
    return _SPLIT_NAMES.get(split, split)


def _has_both_classes(examples: DiskBackedList[Article]) -> bool:
    return bool(examples) and any(example.label != examples[0].label for example in examples)
