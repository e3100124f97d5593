"""Rewrites the texts of a thread, in any script, so that their terms and encoder tokens can match."""

from functools import cache

from incong.features.sentence_encoder import WORD_PREFIX, load_sentence_encoder
from incong.items import Post
from incong.plugins.registry import get_registry
from incong.preprocessing.transliteration import (
    LATIN_WORD,
    Romanisation,
    Transliterator,
    detect_romanisation,
    get_romanisation,
)
from incong.text.language import Language

_SAMPLE_LENGTH = 400


def find_script_language(text: str) -> Language:
    """Return the installed language whose script has the largest fraction of the letters of `text`."""
    return max(get_registry().languages.values(), key=lambda language: language.script_share(text[:_SAMPLE_LENGTH]))


def normalize_any_language(text: str) -> str:
    """Apply the normalisation of every installed language whose script occurs in `text`."""
    if not text.isascii():
        for language in get_registry().languages.values():
            if language.script_share(text[:_SAMPLE_LENGTH]):
                text = language.normalize(text)
    return text


@cache
def _create_encoder_transliterator(romanisation: Romanisation) -> Transliterator:
    tokens = load_sentence_encoder().tokenizer.vocabulary
    words = [token[1:] for token in tokens if token[0] == WORD_PREFIX and not token[1:].isascii()]
    return Transliterator(romanisation, words)


class TextNormalizer:
    def __init__(self, language: Language, transliterator: Transliterator | None) -> None:
        """`language` is the model's, and `transliterator` is for that language, if it has a romanisation."""
        self.language, self.transliterator = language, transliterator

    def is_romanised(self, text: str) -> bool:
        """Return whether `text` is in the romanisation of any installed language."""
        return self._select_transliterator(text) is not None

    def normalize_post(self, post: Post) -> Post:
        """Return `post` normalised, with a transliteration appended to a romanised title or body."""
        title, body = map(normalize_any_language, post)
        if transliterator := self._select_transliterator(f"{title} {body[:_SAMPLE_LENGTH]}"):
            title, body = (
                text and f"{text.lower()} {transliterator.transliterate_text(text, ('', ''))}" for text in (title, body)
            )
        return title, body

    def normalize_comment(self, comment: str, post: Post) -> str:
        """Return `comment` normalised, with its romanised words and loanwords spelled as in the normalised `post`."""
        comment = normalize_any_language(comment)
        if transliterator := self._select_transliterator(comment):
            # Romanised text often includes loanwords in their original spelling, which the encoder knows.
            function_words, tokenizer = transliterator.romanisation.function_words, load_sentence_encoder().tokenizer
            words = [word for word in LATIN_WORD.findall(comment.lower()) if word not in function_words]
            loanwords = [word for word in words if len(word) > 2 and tokenizer.has_word(word)]
            return " ".join([transliterator.transliterate_text(comment, post), *loanwords])
        if self.transliterator:
            if LATIN_WORD.search(comment) or LATIN_WORD.search(post[0] or post[1][:_SAMPLE_LENGTH]):
                return " ".join([comment, *self.transliterator.find_post_words(comment, post)])
        elif not comment.isascii() and (romanisation := get_romanisation(find_script_language(comment))):
            return " ".join([comment, *_create_encoder_transliterator(romanisation).find_post_words(comment, post)])
        return comment

    def _select_transliterator(self, text: str) -> Transliterator | None:
        if self.transliterator and self.transliterator.romanisation.is_used_in(text):
            return self.transliterator
        romanisation = detect_romanisation(text)
        return _create_encoder_transliterator(romanisation) if romanisation else None
