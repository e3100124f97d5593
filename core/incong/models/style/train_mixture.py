"""Training of the n-gram mixture of experts, from scratch or from an initial model."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import batched
from pathlib import Path
from typing import Any

import numpy as np
from pydantic import NonNegativeFloat, PositiveFloat, PositiveInt

from incong.config import STRICT_VALIDATION, validate_value
from incong.errors import IncongError
from incong.items import Headline
from incong.models.style.expert_specs import OutletGroups, create_expert_specs
from incong.models.style.hashing import TextBatch, normalize_headline
from incong.models.style.mixture import GatingNetwork, LinearExperts
from incong.models.style.term_vectors import NO_CLUSTERS, load_embedding_vectors, load_encoder_vectors
from incong.models.style.train_experts import ExpertTrainer, load_cue_expert
from incong.models.style.train_gate import extend_gating, fit_gating, initialize_gating
from incong.text.language import Language
from incong.training.run import Run


@dataclass(frozen=True)
class MixtureOptions:
    """The `--set` keys of `--arch ngrams`, except `emphasis.OUTLET`."""

    __pydantic_config__ = STRICT_VALIDATION

    grams: PositiveInt
    """The maximum number of hash buckets to keep."""
    caution: NonNegativeFloat
    """The `component_penalty` of `fit_gating`."""
    cues: str
    """The path of a clickbait lexicon, or "" for none."""
    encoder: bool
    """Whether to add experts on the sentence encoder's vectors."""


def fit_mixture(
    items: Sequence[Headline],
    language: Language,
    options: MixtureOptions,
    initial: tuple[LinearExperts, GatingNetwork] | None,
    run: Run,
) -> tuple[LinearExperts, GatingNetwork]:
    """Train on `items`. The experts of the `initial` model are frozen, and its gating network is fine-tuned."""
    validate_value(options, MixtureOptions, "The setting")
    seed, outlets = run.settings.seed, [item.outlet for item in items]
    sample_weights = _get_sample_weights(outlets, run.settings.options)
    texts = [normalize_headline(item.text, language) for item in items]
    labels = np.array([item.label for item in items])

    vectors = [load_embedding_vectors(texts, language, run)] if run.settings.embeddings else []
    clusters = initial[0].clusters if initial else vectors[0].fit_clusters(seed) if vectors else NO_CLUSTERS
    if options.encoder:
        vectors.append(load_encoder_vectors(texts, language))
    cue_expert = load_cue_expert(Path(options.cues), language, clusters) if options.cues else None
    groups = OutletGroups.from_labels(outlets, labels)
    specs = create_expert_specs(texts, outlets, labels, groups, vectors)
    experts, logits = ExpertTrainer(texts, language, vectors, clusters, seed).fit_experts(specs, options.grams)

    def compute_frozen_logits(frozen: LinearExperts) -> np.ndarray:
        batches = (TextBatch(group, language, clusters) for group in batched(texts, 2048))
        return np.vstack([frozen.compute_logits(batch) for batch in batches])

    if cue_expert:
        experts, logits = experts.concatenate(cue_expert), np.hstack([logits, compute_frozen_logits(cue_expert)])
    if initial:
        gating = extend_gating(initial[1], logits.shape[1])
        experts, logits = initial[0].concatenate(experts), np.hstack([compute_frozen_logits(initial[0]), logits])
    else:
        gating = initialize_gating(specs, cue_expert is not None)
    run.extra_metadata |= {"experts": logits.shape[1], "grams": len(experts.buckets)}
    return experts, fit_gating(gating, logits, labels, sample_weights, groups.mixed, options.caution, run)


def _get_sample_weights(outlets: Sequence[str], options: Mapping[str, Any]) -> np.ndarray:
    """Return each row's `emphasis.OUTLET` value in `options`, or 1."""
    row_keys = [f"emphasis.{outlet}".replace("-", "_") for outlet in outlets]
    for key in (key for key in options if key.startswith("emphasis.")):
        if key not in row_keys:
            raise IncongError(f"The setting {key} must name an outlet of the training rows.")
        validate_value(options[key], PositiveFloat, f"The setting {key}")
    return np.array([options.get(key, 1.0) for key in row_keys], float)
