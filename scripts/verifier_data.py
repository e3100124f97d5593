"""The training and validation examples of the shipped verifiers."""

import gzip
import json
import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from random import Random

from rewritten import read_corpus_rows, read_rewritten_rows

from incong.config import Settings
from incong.generation.article_store import hash_text
from incong.items import AGREE, DISAGREE, UNRELATED, Article, StancePair
from incong.models.estimator import Dataset
from incong.plugins.registry import get_registry
from incong.preprocessing.articles import parse_article, parse_labelled_article
from incong.preprocessing.story import find_story
from incong.tasks.incongruence.dataset import prepare_dataset
from incong.tasks.stance.fnc import read_paired_rows
from incong.tasks.stance.scorer import TASK as STANCE_TASK
from incong.text.language import Language
from incong.text.paragraphs import split_paragraphs
from incong.verifier.encoding import ABSENT, CONTRADICTED, SUPPORTED, Head, Span
from incong.verifier.evidence import StoryIndex
from incong.verifier.example import Example
from incong.verifier.examples import ExampleBuilder, create_claim_example
from incong.verifier.pairs import build_claim_pair, build_stance_pair, join_evidence, normalize_text, split_claims

SLOT = re.compile(r"\{([^|]*)\|([^}]*)\}")
MAX_CORPUS_ARTICLES = 20_000
NLI_CLASSES = {"entailment": SUPPORTED, "contradiction": CONTRADICTED, "neutral": ABSENT}
STANCE_REPEATS = {AGREE: 2, DISAGREE: 4}
STANCE_SETTINGS = Settings("en", task="stance", arch="two-step", options={"validation_share": 0.08})
"""The split of the shipped stance model."""


@dataclass
class WrittenPair:
    """A faithful and a false headline, written as one template with `{faithful|false}` slots."""

    article: Article
    kind: str
    template: str
    evidence_prefix: str
    """The start of the sentence that decides; empty where the story is a retelling."""

    def render_headline(self, label: int) -> str:
        return SLOT.sub(lambda slot: slot[1 + label], self.template)

    def find_false_spans(self, language: Language) -> list[Span] | None:
        """Return the slots' spans in the normalised false headline, or None if they do not single out words."""

        def locate(end: int) -> int:
            return len(normalize_text(SLOT.sub(r"\2", self.template[:end]), language))

        spans = [(locate(slot.start()), locate(slot.end())) for slot in SLOT.finditer(self.template)]
        return spans if 0 < sum(end - start for start, end in spans) < 0.75 * locate(len(self.template)) else None


def split_corpus(data: Path, lang: str) -> Dataset[Article]:
    """Return the corpus with the train and validation split of the shipped graph model."""
    return prepare_dataset(read_corpus_rows(data, lang), Settings(lang, per_article=2, varied=True))


def read_written_pairs(data: Path, language: Language) -> Iterator[WrittenPair]:
    lines_by_story = defaultdict(list)
    with gzip.open(
        Path(__file__).parent / "rewrites" / f"{language.code}.pairs.tsv.gz", "rt", encoding="utf-8"
    ) as file:
        for line in file:
            story_hash, *fields = line.rstrip("\n").split("\t")
            lines_by_story[int(story_hash, 16)].append(fields)
    for row in read_corpus_rows(data, language.code):
        if lines := lines_by_story.pop(hash_text(row["headline"]), None):
            article = find_story(parse_article(row, language.code), language).article
            for kind, offset, retelling, template in lines:
                if retelling:
                    yield WrittenPair(replace(article, paragraphs=[retelling]), kind, template, "")
                elif article.paragraphs:
                    yield WrittenPair(article, kind, template, row["body"][int(offset) :][:60])


def create_written_examples(pair: WrittenPair, language: Language, rng: Random) -> Iterator[Example]:
    """Yield both headlines of `pair` over three selections of evidence. The first is the one that scoring makes."""
    index = StoryIndex(pair.article.paragraphs, language)
    probes = (pair.evidence_prefix[:20], pair.evidence_prefix[20:40])
    matches = [n for probe in probes if probe for n, sentence in enumerate(index.sentences) if probe in sentence.text]
    position = matches[0] if matches else None
    headlines = [pair.render_headline(label) for label in (0, 1)]
    selections = [[index.select_evidence(headline) for headline in headlines]]
    if position is None:
        selections += selections[:1] * (0 if pair.evidence_prefix else 2)
    else:
        for positions in (
            {0, max(0, position - 1), position},
            {0, *range(max(0, position - 2), position + rng.randint(2, 3))},
        ):
            selections.append([[index.sentences[n] for n in sorted(positions) if n < len(index.sentences)]] * 2)
    for selection in selections:
        for label, (headline, sentences) in enumerate(zip(headlines, selection, strict=True)):
            claim = join_evidence(headline, sentences, language)
            example = create_claim_example(
                claim, label, pair.kind if label else "faithful", pair.find_false_spans(language)
            )
            if position is not None and index.sentences[position] in sentences:
                example = replace(
                    example, evidence_span=claim.sentence_spans[sentences.index(index.sentences[position])]
                )
            yield example
    if language.code == "en" and pair.kind in ("contradiction", "debunked"):
        for headline, stance in zip(headlines, (AGREE, DISAGREE), strict=True):
            yield Example(build_stance_pair(headline, index).pair, (stance,), kind="written")


def create_corpus_examples(dataset: Dataset[Article], language: Language) -> Iterator[Example]:
    """Yield real and edited headlines, other articles' headlines, and swapped paragraphs."""
    rng = Random(0)
    builder, rate = ExampleBuilder(language, rng), MAX_CORPUS_ARTICLES / len(dataset.corpus)
    for position, article in enumerate(dataset.corpus):
        if rng.random() < rate:
            yield from builder.generate(article, dataset.corpus[position - 1])
    for article in dataset.train:
        is_swap = article.kind in ("random", "similar", "stray", "advert")
        if (is_swap or article.kind == "headline") and rng.random() < rate * (0.7 if is_swap else 0.6):
            yield from builder.convert_labelled(article)


def read_rewritten_articles(data: Path, language: Language) -> Iterator[Article]:
    for row in read_rewritten_rows(data, language.code):
        yield find_story(parse_labelled_article(row, language.code), language).article


def create_support_examples(data: Path) -> Iterator[Example]:
    """Yield the public English entailment and summary-consistency sets."""
    english = get_registry().get_language("en")
    for path in sorted((data / "support").glob("en-*.jsonl.gz")):
        with gzip.open(path, "rt", encoding="utf-8") as file:
            for row in map(json.loads, file):
                index = StoryIndex(split_paragraphs(row.get("premise") or row["body"], english), english)
                if "hypothesis" in row:
                    if row["label"] in NLI_CLASSES:
                        yield Example(
                            build_claim_pair(row["hypothesis"], index).pair, (NLI_CLASSES[row["label"]],), kind="nli"
                        )
                    continue
                for headline, label in ((row["headline"], row["label"]), (row.get("corrected_headline"), 0)):
                    if headline and len(split_claims(headline, english)) == 1:
                        yield from [create_claim_example(build_claim_pair(headline, index), label, "summary")] * 2


def split_stance_pairs(data: Path) -> Dataset[StancePair]:
    fnc = data / "stance" / "fnc1"
    return STANCE_TASK.prepare(read_paired_rows([fnc / "train_stances.csv"], fnc / "train_bodies.csv"), STANCE_SETTINGS)


def create_stance_examples(pairs: list[StancePair], *, augment: bool) -> Iterator[Example]:
    """Yield the related FNC-1 pairs and a sample of the rest. `augment` repeats rare classes with varied evidence."""
    english, rng, indexes = get_registry().get_language("en"), Random(0), {}
    for pair in pairs:
        if pair.label == UNRELATED and rng.random() > 0.08:
            continue
        if pair.body not in indexes:
            indexes[pair.body] = StoryIndex(split_paragraphs(pair.body, english), english)
        yield Example(build_stance_pair(pair.headline, indexes[pair.body]).pair, (pair.label,), kind="fnc")
        for _ in range(STANCE_REPEATS.get(pair.label, 1) - 1 if augment else 0):
            claim = build_stance_pair(pair.headline, indexes[pair.body], rng.uniform(1.4, 3))
            yield Example(claim.pair, (pair.label,), kind="fnc")


def create_examples(data: Path, lang: str, dataset: Dataset[Article]) -> tuple[list[Example], list[Example]]:
    """Return the training and validation examples of `lang`. No validation story is in the training examples."""
    language, rng = get_registry().get_language(lang), Random(0)
    builder, training_ids = ExampleBuilder(language, rng), {article.id for article in dataset.corpus}
    train, validation = list(create_corpus_examples(dataset, language)), []
    for pair in read_written_pairs(data, language):
        examples = list(create_written_examples(pair, language, rng))
        train += examples if pair.article.id in training_ids else []
        validation += [] if pair.article.id in training_ids else examples[:2]
    for article in read_rewritten_articles(data, language):
        examples = list(builder.convert_labelled(article))
        train += examples * 2 if article.id in training_ids else []
        validation += [] if article.id in training_ids else examples
    if lang == "en":
        stance = split_stance_pairs(data)
        train += [*create_support_examples(data), *create_stance_examples(stance.train, augment=True)]
        validation += create_stance_examples(stance.validation, augment=False)
    return train, validation


def sample_for_cpu(examples: list[Example], count: int, rng: Random) -> list[Example]:
    """Return `count` examples, favouring short written ones, which teach the most for their cost.

    With frozen lower layers the network cannot tell which head a pair is for, so paragraph examples are omitted.
    """
    candidates = [example for example in examples if example.pair.head != Head.PARAGRAPH]

    def draw_priority(example: Example) -> float:
        is_written = example.evidence_span is not None or example.kind in ("faithful", "fnc")
        weight = (3 if len(example.pair.premise.encode()) < 400 else 1) * (1.5 if is_written else 1)
        return rng.expovariate(weight)

    return sorted(candidates, key=draw_priority)[:count]
