"""Language detection by script, function words and the vocabulary of each language's bundled model."""

from collections.abc import Callable
from functools import cache, lru_cache
from itertools import islice

import regex

from incong.errors import RowError
from incong.plugins.registry import get_registry
from incong.plugins.specs import BundledModel
from incong.text.language import Language
from incong.text.markup import remove_links

_SAMPLE_LENGTH = 400
_MIN_CONFIDENCE = 0.25
_VOCABULARY_SIZE = 6000
_MAX_FOREIGN_COVERAGE = 0.5
_MAX_FUNCTION_WORD_LENGTH = 4
_MIN_FUNCTION_WORD_COVERAGE = 0.7
_MIN_WORDS_TO_REJECT_DETECTED = 9
_MIN_WORDS_TO_REJECT_DECLARED = 12
_LATIN_WORD = regex.compile(r"\p{Latin}+")
_NON_LATIN_LETTER = regex.compile(r"[^\P{L}\p{Latin}]")
_PARENTHESIS = regex.compile(r"\([^()]*\)")
_PUNCTUATION = ".,:;!?\"'()[]“”‘’«»¿¡।"


def detect_language(text: str) -> Language | None:
    """Return the most likely installed language of `text`, or None if it is in none of them."""
    sample = remove_links(text[: 2 * _SAMPLE_LENGTH])[:_SAMPLE_LENGTH]
    language = _select_language(sample)
    if (language is None or "Latin" in language.scripts) and (native_text := _remove_latin_names(sample)):
        return _select_language(native_text) or language
    return language


def resolve_language(text: str, declared: object = None) -> Language:
    """Return the language named by `declared`, or else the detected language of `text`.

    Raises:
        RowError: No installed language fits `text`, or `text` is clearly not in the declared one.
    """
    if declared is None or declared == "":
        # A scraped body may start with a script or a menu, so a long one gets a second sample.
        later_text = text[len(text) // 2 :] if len(text) > 4 * _SAMPLE_LENGTH else ""
        if language := detect_language(text) or (detect_language(later_text) if later_text else None):
            return language
        raise RowError(
            f"The text is in no language that has a plugin ({', '.join(sorted(get_registry().languages))}). "
            "If it is one of those, name it with --lang.",
            "unsupported_language",
        )
    language = get_registry().get_language(str(declared))
    has_script = language.script_share(text[:40]) or language.script_share(text[: 10 * _SAMPLE_LENGTH])
    # The second, longer sample keeps a foreign quotation in the lead from overriding the declaration.
    if not has_script or all(
        _is_foreign(text[:length], language, _MIN_WORDS_TO_REJECT_DECLARED)
        for length in (_SAMPLE_LENGTH, 10 * _SAMPLE_LENGTH)
    ):
        raise RowError(
            f"The text is not in {language.name}, the language given for it by `lang`, --lang or --model.",
            "wrong_language",
        )
    return language


def _select_language(sample: str) -> Language | None:
    confidences = {language: _compute_confidence(sample, language) for language in get_registry().languages.values()}
    language = max(confidences, key=confidences.__getitem__, default=None)
    return language if language and confidences[language] >= _MIN_CONFIDENCE else None


def _compute_confidence(sample: str, language: Language) -> float:
    """Correct the plugin's own confidence with the vocabulary coverage of `sample`."""
    confidence = language.confidence(sample)
    if confidence >= _MIN_CONFIDENCE:
        return 0.0 if _is_foreign(sample, language, _MIN_WORDS_TO_REJECT_DETECTED) else confidence
    if (script_fraction := language.script_share(sample)) > 0.5 and (is_known := _load_vocabulary(language)):
        words = _select_words(sample)
        coverage = sum(map(is_known, words)) / max(1, len(words))
        return script_fraction * coverage if coverage > _MAX_FOREIGN_COVERAGE else confidence
    return confidence


def _is_foreign(sample: str, language: Language, min_word_count: int) -> bool:
    """Return whether `sample` is in another of the many languages that share the Latin script with `language`."""
    if "Latin" not in language.scripts or not (is_known := _load_vocabulary(language)):
        return False
    words = _select_words(sample)
    if sum(map(is_known, words)) > _MAX_FOREIGN_COVERAGE * len(words):
        return False
    # Capitalised words are mostly unknown names, so they are weaker evidence.
    if sum(1 if word.islower() else 0.4 for word in set(words)) < min_word_count:
        return False
    # Specialist text also has many unknown words, but its short words are the usual function words.
    short_words = [word for word in words if len(word) <= _MAX_FUNCTION_WORD_LENGTH]
    return sum(map(is_known, short_words)) < _MIN_FUNCTION_WORD_COVERAGE * max(len(short_words), len(words) / 10)


def _select_words(sample: str) -> list[str]:
    """Return the words of `sample`, without the capitalised ones unless few others remain."""
    words = [word for piece in sample.split() if (word := piece.strip(_PUNCTUATION))[:1].isalpha()]
    uncapitalized_words = [word for word in words if not word[0].isupper()]
    return uncapitalized_words if len(uncapitalized_words) >= max(4, len(words) / 3) else words


def _remove_latin_names(sample: str) -> str:
    """Return `sample` without its Latin words if they are only names and terms in another script's text, else ""."""
    letter_count = 0 if sample.isascii() else len(_NON_LATIN_LETTER.findall(_PARENTHESIS.sub("", sample)))
    latin_words = _LATIN_WORD.findall(sample) if letter_count > 1 else []
    if not latin_words or 2 * sum(map(str.islower, latin_words)) > letter_count:
        return ""
    stopword_count = sum(
        len(word) > 1 and word.lower() in language.stopwords
        for language in get_registry().languages.values()
        for word in latin_words
    )
    return _LATIN_WORD.sub(" ", sample) if 4 * stopword_count < letter_count else ""


@cache
def _load_vocabulary(language: Language) -> Callable[[str], bool] | None:
    """Return a test for whether a word is among the most frequent terms of the bundled model of `language`."""
    models = get_registry().find_all(BundledModel, task="incongruence", lang=language.code, default=True)
    if not models or not (path := models[-1].folder / "vocabulary.txt").is_file():
        return None
    with path.open(encoding="utf-8", errors="replace") as lines:
        terms = {line.strip() for line in islice(lines, _VOCABULARY_SIZE)} | language.stopwords
    terms -= language.read_word_list("foreign_markers")

    @lru_cache(50_000)
    def is_known(word: str) -> bool:
        word = language.normalize(word).lower()
        return word in terms or language.stem(word) in terms

    return is_known
