"""Which experts to train, given how each outlet's headlines were labelled.

Labels that only identify the outlet let a classifier memorise its topics and typography, which misleads on other
outlets. Such an expert therefore only drives a gate, and its effect on the logit is bounded by the component's bias.
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from sklearn.utils.class_weight import compute_sample_weight

from incong.models.style.term_vectors import TermVectors

_MIN_OUTLET_ROWS = 300
_MAX_OUTLETS_PER_TYPE = 4
_MIN_CLASS_FRACTION = 0.05
_LENGTH_BIN_COUNT = 12
_OUTLET_BIAS = 2.0
"""Added to the logit of a headline that resembles a positive outlet, and subtracted otherwise."""


@dataclass
class OutletGroups:
    """Row masks of the large outlets."""

    mixed: list[np.ndarray]
    """Outlets with both classes, whose headlines were labelled individually."""
    positive: list[np.ndarray]
    """Outlets whose headlines are nearly all sensational."""

    @classmethod
    def from_labels(cls, outlets: Sequence[str], labels: np.ndarray) -> Self:
        """Group the rows by `outlets`, and classify each large outlet by its `labels`."""
        names, groups = np.array(outlets), cls([], [])
        for name, row_count in Counter(outlets).most_common():
            if _MIN_OUTLET_ROWS <= row_count < len(labels):
                mask = names == name
                if (positive_fraction := labels[mask].mean()) >= 1 - _MIN_CLASS_FRACTION:
                    groups.positive.append(mask)
                elif positive_fraction > _MIN_CLASS_FRACTION:
                    groups.mixed.append(mask)
        return cls(groups.mixed[:_MAX_OUTLETS_PER_TYPE], groups.positive[:_MAX_OUTLETS_PER_TYPE])


@dataclass
class ExpertSpec:
    """The training data and the role of one logistic regression."""

    sample_weights: np.ndarray
    """Rows with weight 0 are excluded."""
    targets: np.ndarray
    regularization: float
    """The inverse of scikit-learn's C."""
    term_vectors: TermVectors | None = None
    """If set, the features are the sum of a headline's term vectors instead of its n-grams."""
    initial_weight: float = 0.0
    """The initial weight in each mixture component. An expert with weight 0 drives the gate of its own component."""
    initial_bias: float = 0.0
    """The initial bias of that component."""


def create_expert_specs(
    texts: Sequence[str], outlets: Sequence[str], labels: np.ndarray, groups: OutletGroups, vectors: list[TermVectors]
) -> list[ExpertSpec]:
    """Return classifiers of `labels` for all rows and for each mixed outlet, then a gate expert for each of `groups`.

    Each classifier set has one more expert for each of `vectors`.
    """

    def create_classifiers(mask: np.ndarray, total_weight: float) -> list[ExpertSpec]:
        variants = [(1 / 15, None), (1 / 1.5, None), *((0.5, term_vectors) for term_vectors in vectors)]
        return [ExpertSpec(mask * 1.0, labels, *variant, total_weight / len(variants)) for variant in variants]

    subset_weight = 1.2 / (1 + len(groups.mixed))
    if groups.positive:
        balanced_weights = _compute_balanced_weights(texts, outlets, labels)
        specs = [ExpertSpec(balanced_weights, labels, 1 / 1.5, initial_weight=subset_weight)]
        # Vectors mostly encode topic, so they learn from individual labels where there are any.
        if not groups.mixed:
            specs += [ExpertSpec(balanced_weights, labels, 0.5, term_vectors, 0.2) for term_vectors in vectors]
    else:
        specs = create_classifiers(np.ones(len(labels), bool), subset_weight)
    for mask in groups.mixed:
        specs += create_classifiers(mask, subset_weight)
    # The default component serves the first mixed outlet if no other rows are left for it.
    gated_masks = groups.mixed[1:] if np.any(groups.mixed, 0).all() else groups.mixed
    for mask in gated_masks:
        # An intermediate bias limits the cost of routing a headline to the default component by mistake.
        bias = -_OUTLET_BIAS / 2 if groups.positive else 0.0
        specs.append(ExpertSpec(compute_sample_weight("balanced", mask), mask * 1, 0.1, initial_bias=bias))
    for mask in groups.positive:
        is_included = mask | ~np.any(groups.positive, 0)
        specs.append(ExpertSpec(is_included * 1.0, mask * 1, 1 / 15, initial_bias=_OUTLET_BIAS))
    return specs


def _compute_balanced_weights(texts: Sequence[str], outlets: Sequence[str], labels: np.ndarray) -> np.ndarray:
    """Return sample weights that equalise the outlets, and the two classes at each headline length."""
    outlet_counts = Counter(outlets)
    weights = np.array([1 / max(outlet_counts[outlet], _MIN_OUTLET_ROWS) for outlet in outlets])
    lengths = np.array([len(text) for text in texts])
    bins = np.digitize(lengths, np.quantile(lengths, np.arange(1, _LENGTH_BIN_COUNT) / _LENGTH_BIN_COUNT))
    # The smoothing keeps the rows of a length at which only one class occurs.
    totals = np.full((_LENGTH_BIN_COUNT, 2), weights.mean())
    np.add.at(totals, (bins, labels), weights)
    weights *= totals.min(1)[bins] / totals[bins, labels]
    return weights / weights.mean()
