"""Findings: why an article was flagged, with the words and the sentence at issue."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

from incong.items import Article
from incong.models.estimator import UnsupportedTerm
from incong.preprocessing.story import Story
from incong.results import Finding, Relation
from incong.text.language import Language
from incong.text.spans import Spans
from incong.verifier.claims import ClaimVerdict
from incong.verifier.evidence import StoryIndex

_LEXICAL_MESSAGES = {
    "number": "The headline says {word}, the story says {replacement}.",
    "opposite": "The headline says “{word}”, the story says “{replacement}”.",
    "milder": "The headline says “{word}”, the story only “{replacement}”.",
    "negated": "The headline says “{word}”, and the story negates it.",
    "affirmed": "The headline negates “{word}”, and the story does not.",
    "hedged": "The headline states “{word}” as fact, and the story hedges it.",
    "missing": "The headline says “{word}”, which the story never gives.",
    "misplaced": "The story has “{word}”, but not as the headline uses it.",
}
_CONTRADICTING_REASONS = ("number", "opposite", "negated", "affirmed")
_MAX_LISTED_TERMS = 5
_REJECTED_PARAGRAPH_LOGIT = -1.0


@dataclass
class FindingBuilder:
    article: Article
    """The article as it was read, boilerplate included."""
    story: Story
    language: Language

    def explain_off_topic(self, score: float, scores: Sequence[float], opinions: Mapping[int, float]) -> Finding:
        """Name the paragraphs with high `scores`, except those that the verifier's `opinions` reject."""
        if not scores:
            return Finding("off_topic_paragraph", score, "Part of the body seems to be about something else.")
        min_score = min(0.5, 0.7 * max(scores))
        suspects = [index for index, value in enumerate(scores) if value >= min_score]
        confirmed = [index for index in suspects if opinions.get(index, 0) > _REJECTED_PARAGRAPH_LOGIT] or suspects
        indices = [self.story.paragraph_indices[index] for index in confirmed]
        numbers = _join_list([str(index + 1) for index in indices])
        subject = f"Paragraph {numbers} is" if len(indices) == 1 else f"Paragraphs {numbers} are"
        return Finding("off_topic_paragraph", score, f"{subject} about something else.", paragraphs=indices)

    def explain_unrelated(self, score: float, unsupported: Sequence[UnsupportedTerm]) -> Finding:
        """List the `unsupported` terms that occur nowhere in the body."""
        words = (term.word for term in unsupported if term.reason == "missing")
        terms = [word for word in dict.fromkeys(words) if not self._body_contains(word)]
        missing = f" The story never gives {_quote_terms(terms, 'or')}." if terms else ""
        return Finding(
            "unrelated_headline", score, f"The headline seems to belong to another story.{missing}", terms=terms
        )

    def explain_verified_claim(self, score: float, verdict: ClaimVerdict) -> Finding:
        """Describe the verifier's `verdict`."""
        sentence = verdict.find_sentence()
        if conflict := verdict.conflict:
            terms = [verdict.claim.get_original_text(conflict.claimed.signed_start, conflict.claimed.end)]
            stated = Spans(sentence.text, self.language, []).get_original_text(
                conflict.stated.signed_start, conflict.stated.end
            )
            message = _LEXICAL_MESSAGES["number"].format(word=terms[0], replacement=stated)
        else:
            terms = verdict.find_terms()
            verb = "contradicts" if verdict.relation == "contradicted" else "does not support"
            message = f"The story {verb} the headline" + (f" where it says {_quote_terms(terms)}." if terms else ".")
        paragraphs = [self.story.paragraph_indices[sentence.paragraph]]
        return Finding("unsupported_claim", score, message, paragraphs, terms, sentence.text, verdict.relation)

    def explain_lexical_claim(self, score: float, unsupported: Sequence[UnsupportedTerm]) -> Finding:
        """Describe the first of the graph model's `unsupported` terms."""
        headline, index = self.story.article.headline, StoryIndex(self.story.article.paragraphs, self.language)
        message, candidates = "The story does not support the headline.", index.sentences
        relation: Relation = "absent"
        for term in unsupported[:1]:
            reason = "misplaced" if term.reason == "missing" and self._body_contains(term.word) else term.reason
            message = _LEXICAL_MESSAGES[reason].format(word=term.word, replacement=term.replacement)
            relation = "contradicted" if reason in _CONTRADICTING_REASONS else "absent"
            candidates = [sentence for sentence in candidates if sentence.paragraph == term.paragraph] or candidates
            candidates = [
                sentence for sentence in candidates if (term.replacement or "") in sentence.text
            ] or candidates
        sentence = index.find_closest(headline, candidates)
        terms = list(dict.fromkeys(term.word for term in unsupported if term.is_primary))
        paragraphs = [self.story.paragraph_indices[sentence.paragraph]]
        return Finding("unsupported_claim", score, message, paragraphs, terms, sentence.text, relation)

    def _body_contains(self, term: str) -> bool:
        return self.language.normalize(term).casefold() in self._normalized_body

    @cached_property
    def _normalized_body(self) -> str:
        return "\n".join(map(self.language.normalize, self.article.paragraphs)).casefold()


def _quote_terms(terms: Iterable[str], conjunction: str = "and") -> str:
    return _join_list([f"“{term}”" for term in terms][:_MAX_LISTED_TERMS], conjunction)


def _join_list(items: Sequence[str], conjunction: str = "and") -> str:
    return items[0] if len(items) == 1 else f"{', '.join(items[:-1])} {conjunction} {items[-1]}"
