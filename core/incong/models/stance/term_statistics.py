"""The term statistics of a stance model. It stores its own copy without the vectors, which it does not use."""

from contextlib import suppress
from pathlib import Path

from incong.errors import IncongError
from incong.features.term_statistics import WordStatistics
from incong.items import StancePair
from incong.models.estimator import Dataset
from incong.plugins.registry import get_registry
from incong.plugins.specs import BundledModel
from incong.text.language import Language
from incong.text.paragraphs import split_paragraphs


def load_statistics(directory: Path, language: Language) -> WordStatistics:
    """Return the statistics of the model in `directory`."""
    return _drop_vectors(WordStatistics.load(directory, language))


def count_statistics(language: Language, documents: list[list[str]], term_count: int = 40_000) -> WordStatistics:
    """Count `documents`, each of which is a headline followed by its paragraphs."""
    from incong.features.corpus import Corpus

    corpus = Corpus(language, documents, terms=term_count, vector_terms=2)
    return _drop_vectors(corpus.fit_statistics(dimensions=1, epochs=0))


def find_statistics(directory: str, data: Dataset[StancePair], language: Language) -> tuple[WordStatistics, str]:
    """Return the statistics in `directory`, else the bundled `check` model's, else those of `data`; and their source.

    A stance set has few topics, so its own counts would give a low IDF to the names that distinguish them.
    """
    if directory:
        try:
            return load_statistics(Path(directory), language), Path(directory).name
        except OSError as error:
            raise IncongError(f"{directory} holds no word statistics: {error}") from error
    for model in get_registry().find_all(BundledModel, task="incongruence", lang=language.code, default=True):
        with suppress(OSError):  # Only the default architecture stores statistics.
            return load_statistics(model.folder, language), model.name
    headlines = {pair.body: pair.headline for pair in data.corpus}
    documents = [[headline, *split_paragraphs(body, language)] for body, headline in headlines.items()]
    return count_statistics(language, documents), "training texts"


def _drop_vectors(statistics: WordStatistics) -> WordStatistics:
    stored = statistics.tensors
    return WordStatistics(
        statistics.lexicon, {**stored, "vectors": stored["vectors"][:0, :1], "scales": stored["scales"][:0]}
    )
