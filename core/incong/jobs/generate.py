"""`incong.generate`: labelled train, validation and test files from an unlabelled corpus."""

import json
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import asdict
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from incong.errors import IncongError, create_unknown_name_error
from incong.extras import explain_missing_modules
from incong.generation.article_store import ArticleStore
from incong.generation.donors import DonorFilter, DonorSearch
from incong.generation.pairs import GenerationConfig, fetch_pairs, plan_pairs
from incong.generation.serialization import FORMATS, render_pairs
from incong.generation.splits import SPLITS, group_into_pools, split_by_date
from incong.jobs.labelled_inputs import get_source_paths
from incong.plugins.registry import get_registry
from incong.preprocessing.articles import iter_valid_articles
from incong.readers.reader import read_rows
from incong.readers.schema import ARTICLES, ReadOptions
from incong.readers.sources import expand_paths, normalize_sources
from incong.utils.atomic_write import validate_output_directory, write_directory_atomically
from incong.utils.parallel import map_in_processes
from incong.utils.progress import track_progress
from incong.utils.ray_cluster import map_on_ray
from incong.utils.resumable_output import ResumableOutput, compute_fingerprint

SUMMARY_FILE = "summary.toml"
_PAIRS_PER_SHARD = 250
_MIN_ARTICLES = 4


class _Shard(NamedTuple):
    split: str
    first_pair_index: int
    plan: np.ndarray


@explain_missing_modules()
def generate(
    inputs: Any,
    lang: str,
    output: str | Path,
    *,
    sampling: str = "similar",
    types: str = "CD",
    headline_swaps: float = 0.2,
    edits: float = 0.0,
    split: Sequence[float] = (0.8, 0.1, 0.1),
    max_similarity: float = DonorFilter.max_similarity,
    window_days: int = DonorFilter.window_days,
    chunker: str | None = None,
    output_format: str = "jsonl",
    seed: int = 0,
    workers: int | None = None,
    ray: str | None = None,
    resume: bool = False,
    force: bool = False,
    read: ReadOptions | None = None,
) -> dict[str, Any]:
    """Write train, validation and test files to the directory `output`, and return the summary stored beside them.

    `inputs` is a corpus in `lang`: paths, rows or a DataFrame, read as `read` says. The other keywords are the options
    of `incong generate`.
    """
    donor_filter = DonorFilter(max_similarity, window_days)
    config = GenerationConfig(sampling, types.upper().replace(",", ""), headline_swaps, edits, seed, donor_filter)
    if len(split) != len(SPLITS) or min(split) < 0 or not 0 < sum(split) < np.inf:
        raise IncongError(f"split must be three non-negative fractions (train, validation, test), not {split}.")
    if output_format not in FORMATS:
        raise create_unknown_name_error("format", output_format, FORMATS)
    language, directory, read = get_registry().get_language(lang), Path(output), read or ReadOptions()
    validate_output_directory(directory, force, SUMMARY_FILE)
    sources = normalize_sources(inputs)
    _reject_overwritten_inputs(sources, read, directory)
    fingerprint = _compute_job_fingerprint(sources, [config, split, language.code, chunker, output_format], read)

    with ResumableOutput(directory, fingerprint, resume) as staging:
        rows: Any = track_progress(read_rows(sources, ARTICLES, read), "Reading")
        store = ArticleStore((article for _, article in iter_valid_articles(rows, language.code, chunker)), language)
        if len(store) < _MIN_ARTICLES:
            raise IncongError(f"The corpus has {len(store)} usable article(s); swapping text needs {_MIN_ARTICLES}.")
        shards, donor_recalls = _plan_shards(store, config, split, workers)
        completed_count, restored_counts = staging.state or (0, {})
        counts, remaining_shards = Counter(restored_counts), shards[completed_count:]
        render = partial(render_pairs, config=config, output_format=output_format)
        pairs = (
            (shard.split, list(fetch_pairs(shard.plan, store, shard.first_pair_index))) for shard in remaining_shards
        )
        outputs = (
            map_on_ray(render, pairs, ray) if ray else map_in_processes(render, pairs, workers, max_serial_items=4)
        )
        for shard, (content, shard_counts) in zip(track_progress(remaining_shards, "Generating"), outputs, strict=True):
            staging.get_file(shard.split).write(content)
            counts.update(shard_counts)
            completed_count += 1
            staging.save_checkpoint((completed_count, counts))
        if not counts:
            raise IncongError("No article has a donor that passes the filter. The corpus needs more distinct stories.")
        summary = _create_summary(store, config, counts, donor_recalls)

        def write_files(staged: Path) -> None:
            for name in SPLITS:
                staging.publish_file(name, staged / f"{name}.{output_format}")
            lines = (f"{key} = {json.dumps(value)}\n" for key, value in summary.items())
            (staged / SUMMARY_FILE).write_text("".join(lines), encoding="utf-8")

        write_directory_atomically(
            directory, write_files, [f"{name}.{suffix}" for name in SPLITS for suffix in FORMATS]
        )
    return summary


def _reject_overwritten_inputs(sources: Iterable[Any], read: ReadOptions, directory: Path) -> None:
    for path in map(Path, expand_paths(get_source_paths(sources), read)):
        if path.resolve().parent == directory.resolve() and path.resolve().stem in SPLITS:
            raise IncongError(f"Writing {directory} would replace the input {path}. Choose another directory with -o.")


def _compute_job_fingerprint(sources: Any, settings: list[Any], read: ReadOptions) -> str | None:
    """Return None if the job cannot be resumed, because rows come from a pipe or from the caller."""
    paths = get_source_paths(sources)
    if not paths or len(paths) < len(sources) or "-" in paths:
        return None
    return compute_fingerprint([settings, read], map(Path, expand_paths(paths, read)))


def _plan_shards(
    store: ArticleStore, config: GenerationConfig, split: Sequence[float], workers: int | None
) -> tuple[list[_Shard], list[float]]:
    """Return the shards, and the recall of each approximate donor search."""
    rng = np.random.default_rng(config.seed)
    article_splits = split_by_date(store.days, split, rng)
    search = DonorSearch(store, config.donor_filter, config.seed, workers)
    plan = np.concatenate(
        [plan_pairs(pool, search, config) for pool in group_into_pools(article_splits, store.outlets)]
    )
    pair_splits: np.ndarray = article_splits.take(plan[:, 0])
    shards = []
    for split_index, name in enumerate(SPLITS):
        split_plan = rng.permutation(plan.compress(pair_splits == split_index, axis=0))
        for start in range(0, len(split_plan), _PAIRS_PER_SHARD):
            shards.append(_Shard(name, start, split_plan[start : start + _PAIRS_PER_SHARD]))
    return shards, search.recalls


def _create_summary(
    store: ArticleStore, config: GenerationConfig, counts: Counter[str], donor_recalls: list[float]
) -> dict[str, Any]:
    summary = {"lang": store.language.code, "articles": len(store), "duplicates": store.duplicate_count}
    summary |= {"unused": len(store) - sum(counts[name] for name in SPLITS), **dict.fromkeys(SPLITS, 0), **counts}
    settings = asdict(config)
    donor_settings = settings.pop("donor_filter")
    summary |= settings | donor_settings
    if donor_recalls:
        summary["donor_recall"] = round(min(donor_recalls), 3)
    return summary
