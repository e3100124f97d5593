"""Training and validation pairs with no headline or body on both sides."""

from collections.abc import Sequence

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from incong.errors import IncongError, create_unknown_name_error
from incong.items import UNRELATED, StancePair, get_stance_labels
from incong.models.stance.base import deduplicate_texts

SPLITS = ("topic", "text")


def split_pairs(
    pairs: Sequence[StancePair], method: str, fraction: float, seed: int
) -> tuple[list[StancePair], list[StancePair]]:
    """Set each pair's topic, and hold out about `fraction` of the related pairs. A pair that spans both is skipped.

    By `topic`, whole stories are held out, as in deployment. By `text`, single headlines and
    bodies are, as in Godden et al.; one story may then be on both sides. It also serves a set that is all one topic.
    """
    if method not in SPLITS:
        raise create_unknown_name_error("split", method, SPLITS)
    if not 0 < fraction < 1:
        raise IncongError("The setting validation_share must lie between 0 and 1.")
    headlines, headline_ids = deduplicate_texts([" ".join(pair.headline.lower().split()) for pair in pairs])
    bodies, body_ids = deduplicate_texts([" ".join(pair.body.split()) for pair in pairs])
    body_ids += len(headlines)
    related, size = get_stance_labels(pairs) != UNRELATED, len(headlines) + len(bodies)
    use_counts = np.bincount(np.concatenate([headline_ids, body_ids]))
    # A text that is in one pair only can follow its partner, so that the pair need not be lost.
    is_leaf = (use_counts[headline_ids] == 1) | (use_counts[body_ids] == 1)

    def find_components(links: np.ndarray) -> np.ndarray:
        graph = coo_array((np.ones(links.sum()), (headline_ids[links], body_ids[links])), (size, size))
        return connected_components(graph, directed=False)[1]

    topics = find_components(related | is_leaf)
    for pair, topic in zip(pairs, topics[headline_ids].tolist(), strict=True):
        pair.topic = topic
    rng = np.random.default_rng(seed)
    is_held_out = (
        _select_held_out_topics(topics, topics[headline_ids[related]], fraction, rng) if method == "topic" else None
    )
    if is_held_out is None:
        is_held_out = (rng.random(size) < fraction**0.5 / (fraction**0.5 + (1 - fraction) ** 0.5))[
            find_components(is_leaf)
        ]
    sides = is_held_out[headline_ids].astype(int) + is_held_out[body_ids]
    train, validation = ([pairs[row] for row in np.flatnonzero(sides == side).tolist()] for side in (0, 2))
    return train, validation


def _select_held_out_topics(
    topics: np.ndarray, related_topics: np.ndarray, fraction: float, rng: np.random.Generator
) -> np.ndarray | None:
    """Return a mask of the held-out texts, or None if the topics are too large to hold out."""
    sizes = np.bincount(related_topics, minlength=topics.max() + 1)
    target_size = max(1, fraction * len(related_topics))
    order = rng.permutation(np.flatnonzero((sizes > 0) & (sizes <= max(1, target_size / 4))))
    selected = order[np.cumsum(sizes[order]) - sizes[order] < target_size]
    if sizes[selected].sum() < target_size / 2:
        order = rng.permutation(np.flatnonzero((sizes > 0) & (sizes <= len(related_topics) / 2)))
        selected = order[np.cumsum(sizes[order]) - sizes[order] < target_size]
    if sizes[selected].sum() < target_size / 2:
        return None
    is_held_out = (sizes == 0) & (rng.random(len(sizes)) < fraction)
    is_held_out[selected] = True
    return is_held_out[topics]
