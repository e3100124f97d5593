"""Rules that identify the comments that a model cannot judge: those with too few words or in another language.

A plugin's `comment_fillers` lists words that fit any post. Every plugin's list applies under every post, since "nice
video" occurs in threads of all languages.
"""

import re
from collections.abc import Sequence
from functools import cache, lru_cache

from incong.items import Post
from incong.models.comments.text_normalization import find_script_language
from incong.plugins.registry import get_registry
from incong.preprocessing.transliteration import LATIN_WORD, detect_romanisation, get_romanisation
from incong.text.language import Language, has_letters

MIN_CONTENT_WORDS = 2
_MAX_CONTENT_WORDS = 5
_MIN_LANGUAGE_CONFIDENCE = 0.25
_REPEATED_LETTERS = re.compile(r"(.{1,2}?)\1{2,}")


def extract_content_words(text: str, language: Language) -> list[str]:
    """Return the first few words of `text` that could distinguish one post from another. `language` is the post's."""
    if not text.isascii() and language.script_share(text[:400]) < 0.5:
        language = find_script_language(text)
    words: dict[str, None] = {}
    for piece in language.pieces(text):
        words |= _find_piece_content_words(piece, language)
        if len(words) >= _MAX_CONTENT_WORDS:
            break
    return list(words)


def is_other_language(text: str, post_language: Language, language_codes: Sequence[str]) -> bool:
    """Return whether `text`, under a post in `post_language`, is in none of `language_codes`."""
    romanisation = get_romanisation(post_language)
    if romanisation and romanisation.is_used_in(text):
        return False
    if text.isascii() and (romanisation := detect_romanisation(text)):
        return romanisation.language.code not in language_codes
    if post_language.confidence(text[:400]) >= _MIN_LANGUAGE_CONFIDENCE:
        return False
    # In mixed-script text, the words in the other script decide.
    other_script = LATIN_WORD.sub(" ", text[:400].lower())
    return all(
        language.confidence(text[:400] if "Latin" in language.scripts else other_script) < _MIN_LANGUAGE_CONFIDENCE
        for language in map(get_registry().get_language, language_codes)
    )


def find_words_not_in_post(words: Sequence[str], post: Post) -> list[str]:
    """Return the lower-case `words` that do not occur in `post`."""
    post_text = _lowercase_post(post)
    return [word for word in words if word not in post_text]


@lru_cache(8)
def _lowercase_post(post: Post) -> str:
    return " ".join(post).lower()


@lru_cache(50_000)
def _find_piece_content_words(piece: str, language: Language) -> dict[str, None]:
    words = [word.lower() for word in language.words(piece) if has_letters(word)]
    return dict.fromkeys(word for word in words if not _is_filler(word, language))


def _is_filler(word: str, language: Language) -> bool:
    spellings = (word, language.stem(word), _REPEATED_LETTERS.sub(r"\1", word), _REPEATED_LETTERS.sub(r"\1\1", word))
    return (len(word) == 1 and word.isascii()) or not _load_fillers(language).isdisjoint(spellings)


@cache
def _load_fillers(language: Language) -> frozenset[str]:
    lists = (other.read_word_list("comment_fillers") | other.stopwords for other in get_registry().languages.values())
    return language.negations.union(language.hedges, *lists)
