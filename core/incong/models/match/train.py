"""Training of the default model."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import batched, chain
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import torch
from safetensors import SafetensorError
from safetensors.numpy import load_file
from torch import Tensor, nn
from torch.nn import functional

from incong.errors import IncongError
from incong.features.corpus import Corpus
from incong.features.pretrained import load_initial_vectors
from incong.features.term_statistics import WordStatistics
from incong.items import Article, get_finding_kinds
from incong.metrics.classification import compute_auroc
from incong.models.estimator import Dataset
from incong.models.match.inputs import Section
from incong.models.match.network import KINDS, Inputs, Logits, Network, initialize_weights
from incong.training.devices import select_device
from incong.training.run import Run
from incong.training.trainer import create_cosine_warmup_schedule, fit_network
from incong.utils.disk_list import DiskBackedList
from incong.utils.parallel import map_in_processes
from incong.utils.progress import track_progress

if TYPE_CHECKING:
    from incong.models.match.estimator import MatchEstimator

SHIPPED_INITIAL_WEIGHTS = Path(__file__).with_name("start.safetensors")
_MAX_CORPUS_DOCUMENTS = 150_000
_UNLABELLED = -1
_MIN_BATCHES_FOR_FULL_LEARNING_RATE = 1000


@dataclass
class Batch:
    inputs: Inputs
    class_mask: np.ndarray
    """For each section, the classes that its label permits: congruent, then each of `KINDS`."""
    paragraph_labels: np.ndarray


class TrainableNetwork(nn.Module):
    """`Network` as a torch module, initialised with `weights`."""

    def __init__(self, weights: dict[str, np.ndarray]) -> None:
        super().__init__()
        self.weights = nn.ParameterDict({name: nn.Parameter(torch.tensor(values)) for name, values in weights.items()})

    def forward(self, batch: Batch) -> Logits:
        device = self.weights["edge"].device
        inputs = Inputs(*(torch.from_numpy(array).to(device).float() for array in batch.inputs))
        return Network(dict(self.weights.items()), torch)(inputs)

    def compute_loss(self, batch: Batch) -> Tensor:
        """Return the article and paragraph losses, summed over `batch` because batches differ in size."""
        logits = self(batch)
        device = logits.kinds.device
        log_probabilities = functional.log_softmax(functional.pad(logits.kinds, (1, 0)), 1)
        class_mask = torch.from_numpy(batch.class_mask).to(device)
        article_loss = -log_probabilities.masked_fill(~class_mask, -1e4).logsumexp(1).sum()
        labels = torch.from_numpy(batch.paragraph_labels).to(device).float()
        weights = 1.5 * (labels != _UNLABELLED) / labels.shape[1] ** 0.5
        return article_loss + functional.binary_cross_entropy_with_logits(
            logits.paragraphs, labels.clip(0), weights, reduction="sum"
        )

    def compute_metrics(self, batches: Sequence[Batch]) -> dict[str, float]:
        """Return the AUROC on `batches`, overall and for each kind that they contain."""
        batch_logits, masks = zip(*((self(batch).kinds.cpu(), batch.class_mask) for batch in batches), strict=True)
        logits, class_mask = torch.cat(batch_logits), np.concatenate(masks)
        is_negative = class_mask[:, 0]
        metrics = {"auroc": compute_auroc(~is_negative, logits.logsumexp(1).numpy())}
        for column, kind in enumerate(KINDS):
            if (is_included := is_negative | class_mask[:, column + 1]).sum() > is_negative.sum():
                metrics[kind] = compute_auroc(~is_negative[is_included], logits[:, column].numpy()[is_included])
        return metrics


def fit_match(estimator: MatchEstimator, data: Dataset[Article], run: Run) -> None:
    """Fit `estimator` to `data` within `run`, continuing from its weights if it was loaded."""
    if not hasattr(estimator, "weights"):
        estimator.weights = _load_initial_weights(estimator)
    train, validation = build_batches(estimator, data)
    estimator.weights = fit_weights(estimator.weights, train, validation, run)


def fit_weights(
    weights: dict[str, np.ndarray], train: Sequence[Batch], validation: Sequence[Batch], run: Run
) -> dict[str, np.ndarray]:
    """Train from `weights` on `train` with the settings of `run`, and return the best weights on `validation`."""
    settings = run.settings
    network = TrainableNetwork(weights).to(select_device(settings.device))
    # The full learning rate on a small dataset would destroy the pretrained weights.
    rate_scale = min(1, max(0.01, len(train) / _MIN_BATCHES_FOR_FULL_LEARNING_RATE)) ** 0.5
    fit_network(
        network,
        train,
        lambda batch: network.compute_loss(batch) / settings.batch_size,
        lambda: network.compute_metrics(validation),
        run,
        optimizer=torch.optim.AdamW(
            network.parameters(), settings.learning_rate * rate_scale, weight_decay=0.05, fused=True
        ),
        schedule=create_cosine_warmup_schedule(max(1, settings.epochs)),
        clip=2.0,
    )
    return {name: parameter.detach().cpu().numpy() for name, parameter in network.weights.items()}


def build_batches(
    estimator: MatchEstimator, data: Dataset[Article]
) -> tuple[DiskBackedList[Batch], DiskBackedList[Batch]]:
    """Return the training and validation batches of `data`, first fitting statistics if `estimator` has none."""
    statistics_by_fold: dict[int | None, WordStatistics] = {}
    if not hasattr(estimator, "statistics"):
        estimator.statistics, statistics_by_fold = _fit_statistics(estimator, data.corpus)

    def build_split(articles: Sequence[Article], description: str) -> DiskBackedList[Batch]:
        def build_group_batches(indices: list[int]) -> list[Batch]:
            selected = [articles[index] for index in indices]
            features = estimator.extract_features(selected, statistics_by_fold.get(selected[0].fold))
            return [_create_batch(selected, sections, inputs) for sections, inputs in features.iter_groups()]

        index_groups = _group_indices(articles, estimator.settings.batch_size, estimator.settings.seed)
        results = map_in_processes(build_group_batches, index_groups, max_serial_items=50, warm_up=True)
        return DiskBackedList(chain.from_iterable(track_progress(results, description, len(index_groups))))

    return build_split(data.train, "Building graphs"), build_split(data.validation, "Building validation graphs")


def _load_initial_weights(estimator: MatchEstimator) -> dict[str, np.ndarray]:
    plugin_feature_count, source = estimator.token_features.width, estimator.option("start")
    if source == "scratch":
        return initialize_weights(plugin_feature_count, estimator.settings.seed)
    try:
        weights = load_file(SHIPPED_INITIAL_WEIGHTS if source == "shipped" else source)
        return weights | {"node": np.pad(weights["node"], ((plugin_feature_count, 0), (0, 0)))}
    except (OSError, KeyError, SafetensorError) as error:
        raise IncongError(
            f"start must be shipped, scratch or the path of a network.safetensors file, not {source!r}: {error}"
        ) from error


def _fit_statistics(
    estimator: MatchEstimator, articles: Sequence[Article]
) -> tuple[WordStatistics, dict[int | None, WordStatistics]]:
    """Return the statistics of all `articles`, and for each fold those of the other folds."""
    seed = estimator.settings.seed
    indices = np.sort(np.random.default_rng(seed).permutation(len(articles))[:_MAX_CORPUS_DOCUMENTS]).tolist()
    documents = DiskBackedList([articles[index].headline, *articles[index].paragraphs] for index in indices)
    folds = [articles[index].fold or 0 for index in indices]
    limits = {name: estimator.option(name) for name in ("terms", "vector_terms")}
    corpus = Corpus(estimator.language, documents, folds, tokenizer=estimator.tokenizer, **limits)
    dimensions, epochs = estimator.option("dimensions"), estimator.option("vector_epochs")
    initial_vectors = load_initial_vectors(
        estimator.settings.embeddings, corpus.lexicon, corpus.vector_term_count, dimensions, seed, documents
    )

    def fit_tensors(excluded_fold: int | None) -> dict[str, np.ndarray]:
        return corpus.fit_statistics(
            excluded_fold, dimensions=dimensions, epochs=epochs, seed=seed, initial_vectors=initial_vectors
        ).tensors

    excluded_folds = [None, *sorted(set(folds))] if len(set(folds)) > 1 else [None]
    results = map_in_processes(
        fit_tensors, excluded_folds, max_serial_items=1 if len(indices) > 2000 else len(excluded_folds)
    )
    statistics = {
        fold: WordStatistics(corpus.lexicon, tensors) for fold, tensors in zip(excluded_folds, results, strict=True)
    }
    return statistics.pop(None), statistics


def _group_indices(articles: Sequence[Article], batch_size: int, seed: int) -> list[list[int]]:
    """Return shuffled batches of indices into `articles`, each with one fold and one paragraph count."""
    groups: dict[tuple[int | None, int], list[int]] = {}
    for index in np.random.default_rng(seed).permutation(len(articles)).tolist():
        groups.setdefault((articles[index].fold, len(articles[index].paragraphs)), []).append(index)
    return [list(batch) for group in groups.values() for batch in batched(group, batch_size)]


def _create_batch(articles: list[Article], sections: list[Section], inputs: Inputs) -> Batch:
    masks, labels = zip(
        *(_build_targets(articles[section.article_index], section) for section in sections), strict=True
    )
    return Batch(Inputs(*(array.astype(np.float16) for array in inputs)), np.array(masks), np.array(labels, np.int8))


def _build_targets(article: Article, section: Section) -> tuple[list[bool], np.ndarray]:
    """Return the class mask and the paragraph labels of `section` of `article`."""
    kinds = get_finding_kinds(article)
    default_labels = [_UNLABELLED if KINDS[0] in kinds else 0] * len(article.paragraphs)
    labels = np.array(article.paragraph_labels or default_labels)[section.node_indices[1:] - 1]
    if kinds == KINDS[:1] and not labels.any():  # The off-topic paragraphs are in another section.
        kinds = ()
    return [not kinds, *(kind in kinds for kind in KINDS)], labels
