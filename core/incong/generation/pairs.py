"""A balanced dataset, as in the papers: articles are paired, and one of each pair is left intact."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from random import Random

import numpy as np

from incong.config import SAMPLINGS
from incong.errors import IncongError, create_unknown_name_error
from incong.generation.article_store import ArticleStore
from incong.generation.donors import NO_DONOR, DonorFilter, DonorSearch
from incong.generation.headline_edits import HeadlinePerturber
from incong.generation.role_edits import perturb_roles
from incong.generation.swaps import SWAP_TYPES, swap_headline, swap_paragraphs
from incong.items import Article
from incong.plugins.registry import get_registry
from incong.preprocessing.story import find_story
from incong.text.language import Language

_DONORS_PER_PAIR = 3
_ROLE_EDIT_PROBABILITY = 0.4


@dataclass(frozen=True)
class GenerationConfig:
    sampling: str = "similar"
    types: str = "CD"
    headline_swaps: float = 0.2
    """The fraction of positives that get a donor's headline."""
    edits: float = 0.0
    """The fraction of positives whose headline is falsified."""
    seed: int = 0
    donor_filter: DonorFilter = DonorFilter()  # noqa: RUF009 (frozen)

    def __post_init__(self) -> None:
        if self.sampling not in SAMPLINGS:
            raise create_unknown_name_error("sampling", self.sampling, SAMPLINGS)
        if not self.types or set(self.types) - set(SWAP_TYPES):
            raise IncongError(f"types must be letters from {SWAP_TYPES}, not {self.types!r}.")
        if min(self.headline_swaps, self.edits, self.seed) < 0 or not self.headline_swaps + self.edits <= 1:
            raise IncongError("headline_swaps, edits and seed cannot be negative, and the first two sum to 1 at most.")


@dataclass
class Pair:
    """The self-contained input for one negative and one positive example, so that any worker can make them."""

    key: str
    intact: Article
    target: Article
    donors: list[Article]
    sampling: str


@dataclass
class Example:
    article: Article
    swap_type: str | None = None
    donor: Article | None = None


def plan_pairs(pool: np.ndarray, search: DonorSearch, config: GenerationConfig, rounds: int = 1) -> np.ndarray:
    """Pair the articles in `pool`, `rounds` times over.

    Each returned row holds the intact article's index, the target's, 1 if the donors are similar ones, and the donors.
    """
    rng = np.random.default_rng([config.seed, int(pool[0])])
    similar_flags = np.array({"random": [0], "similar": [1], "mixed": [0, 1]}[config.sampling])
    donors = np.stack(
        [
            (search.find_similar_donors if is_similar else search.sample_random_donors)(pool)
            for is_similar in similar_flags
        ]
    )
    plans = []
    for round_index in range(rounds):
        # Articles of similar length are paired, so that both classes have the same length distribution.
        sort_keys: list[np.ndarray] = [rng.random(len(pool)), search.store.paragraph_counts[pool]]
        order = np.lexsort(sort_keys)[len(pool) % 2 :]
        intact, targets = rng.permuted(order.reshape(-1, 2), axis=1).T
        samplings = rng.integers(len(similar_flags), size=len(targets))
        target_donors = np.roll(donors[samplings, targets], -round_index, axis=1)[:, :_DONORS_PER_PAIR]
        plans.append(np.column_stack([pool[intact], pool[targets], similar_flags[samplings], target_donors]))
    return np.concatenate(plans)


def fetch_pairs(plan: np.ndarray, store: ArticleStore, first_index: int = 0) -> Iterator[Pair]:
    """Read the articles of each row of `plan` from `store`. The pairs' keys count from `first_index`."""
    articles = store.articles
    for index, (intact, target, is_similar, *donor_indices) in enumerate(plan.tolist(), first_index):
        donors = [articles[donor] for donor in donor_indices if donor != NO_DONOR]
        yield Pair(str(index), articles[intact], articles[target], donors, "similar" if is_similar else "random")


def make_examples(pair: Pair, config: GenerationConfig) -> list[Example]:
    """Return both examples of `pair` or, if no donor is usable, neither, which keeps the classes balanced."""
    rng = Random(f"{config.seed}/{pair.key}")
    language = get_registry().get_language(pair.target.lang)
    negative = replace(pair.intact, label=0, paragraph_labels=[0] * len(pair.intact.paragraphs), kind="intact")
    draw, swap_type = rng.random(), rng.choice(config.types)
    for donor in pair.donors:
        positive: Example | None
        if draw < config.edits and (edit := _falsify_headline(pair.target, donor, language, rng)):
            positive = Example(replace(swap_headline(pair.target, donor), kind=edit[0], headline=edit[1]))
            if headline := HeadlinePerturber(negative, language, rng).reword_headline():
                negative = replace(negative, headline=headline, kind="reworded")
        elif draw >= 1 - config.headline_swaps or (config.headline_swaps and len(pair.target.paragraphs) == 1):
            positive = Example(replace(swap_headline(pair.target, donor), kind="headline"), donor=donor)
        else:
            indices, donor_story = (
                find_story(pair.target, language).paragraph_indices,
                find_story(donor, language).article,
            )
            swapped = swap_paragraphs(pair.target, indices, donor_story, swap_type, language, rng)
            positive = Example(replace(swapped, kind=pair.sampling), swap_type, donor) if swapped else None
        if positive:
            return rng.sample([Example(negative), positive], 2)
    return []


def _falsify_headline(article: Article, donor: Article, language: Language, rng: Random) -> tuple[str, str] | None:
    """Return the kind of edit and the false headline, or None if no edit applies."""
    role_edit = perturb_roles(article, language, rng) if rng.random() < _ROLE_EDIT_PROBABILITY else None
    return role_edit or HeadlinePerturber(article, language, rng).falsify_headline(donor)
