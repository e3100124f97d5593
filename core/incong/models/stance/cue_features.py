"""Topic-independent features of a text: its cue words, and the words that many topics share."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from incong.features.lexicon import Lexicon
from incong.items import StancePair
from incong.text.language import Language

_LIST_NAMES = ("refuting", "denying", "correcting", "reporting", "confirming", "contrasting", "saying")
"""A language gives these as `data/stance_NAME.txt`."""
CUES = (*_LIST_NAMES, "negation", "hedge", "question", "quotation")
_COMMON_WORD_COUNT = 1500


@dataclass
class CueCounts:
    cues: np.ndarray
    """How often each sentence has each of `CUES`, up to twice."""
    word_ids: np.ndarray
    """The common words that occur."""
    sentence_indices: np.ndarray
    word_indices: np.ndarray
    """Sentence `sentence_indices[i]` has the word `word_ids[word_indices[i]]`."""

    def compute_bag(self, sentence_weights: np.ndarray) -> np.ndarray:
        """Return a unit vector over `word_ids`, with each sentence weighted by `sentence_weights`."""
        sums = np.bincount(self.word_indices, sentence_weights[self.sentence_indices], len(self.word_ids))
        return np.sqrt(sums / (sums.sum() + 1e-3))


class _UnstemmedLexicon(Lexicon):
    """Stems would lose the difference between `report` and `reportedly`."""

    def analyze_word(self, word: str) -> list[tuple[str, int]]:
        return [(word.lower(), 0)]


class CueVocabulary:
    def __init__(self, language: Language, common_words: list[str], cues: dict[str, list[str]]) -> None:
        self.common_words, self.cues = common_words, cues
        vocabulary = list(dict.fromkeys([*common_words, *(word for words in cues.values() for word in words)]))
        self._lexicon = _UnstemmedLexicon(language, vocabulary)
        self._cue_mask = np.zeros((len(vocabulary) + 1, len(CUES)), np.float32)
        for column, name in enumerate(CUES):
            self._cue_mask[[self._lexicon.get_term_id(word) for word in cues[name]], column] = 1

    @classmethod
    def from_pairs(cls, language: Language, pairs: Sequence[StancePair]) -> CueVocabulary:
        """Keep the words that most topics in `pairs` use. A rarer word would identify the topic, not the stance."""
        texts_by_topic: defaultdict[int, set[str]] = defaultdict(set)
        for pair in pairs:
            texts_by_topic[pair.topic].update((pair.headline, pair.body))
        lexicon = _UnstemmedLexicon(language)
        counts = Counter(word for texts in texts_by_topic.values() for word in lexicon.count_terms([list(texts)]))
        common_words = sorted((word for word in counts if counts[word] > 1), key=lambda word: (-counts[word], word))
        cues = {name: language.read_word_list(f"stance_{name}") for name in _LIST_NAMES}
        cues["negation"], cues["hedge"] = language.negations - cues["denying"], language.hedges - cues["reporting"]
        cues["question"], cues["quotation"] = frozenset("?"), frozenset('"“«「')
        return cls(language, common_words[:_COMMON_WORD_COUNT], {name: sorted(words) for name, words in cues.items()})

    def count_cues(self, sentences: Sequence[str]) -> CueCounts:
        """Return the cues and common words in each of `sentences`."""
        tokens = self._lexicon.encode(sentences)
        cues = np.zeros((len(sentences), len(CUES)), np.float32)
        token_indices, cue_indices = np.nonzero(self._cue_mask.take(tokens.terms, axis=0, mode="clip"))
        np.add.at(cues, (tokens.text_indices[token_indices], cue_indices), 1)
        width = max(1, len(self.common_words))
        cells = np.unique((tokens.text_indices * width + tokens.terms)[tokens.terms < len(self.common_words)])
        word_ids, word_indices = np.unique(cells % width, return_inverse=True)
        return CueCounts(cues.clip(0, 2), word_ids, cells // width, word_indices)
