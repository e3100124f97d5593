"""The headline words that the network scores as unsupported, each with a reason."""

import numpy as np

from incong.models.estimator import UnsupportedTerm
from incong.models.match.claim_features import CONTEXT, FREQUENCY, ClaimFeatures
from incong.models.match.mentions import ANTONYM, EXACT, MILDER, SYNONYM
from incong.text.spans import Spans

_MAX_PRIMARY_TERMS, _PRIMARY_LOGIT_MARGIN = 3, 1.0
_MIN_CONFLICT_SCORE = 0.5
_NEGATION_BEFORE, _NEGATION_AFTER, _NEGATION_IN_SENTENCE, _HEDGE_IN_SENTENCE = 0, 3, 6, 15
"""The headline's column in `ClaimFeatures.polarity_features`. The story's column follows it."""


def find_unsupported_terms(features: ClaimFeatures, article_index: int, logits: np.ndarray) -> list[UnsupportedTerm]:
    """Explain the headline words of article `article_index` in `features` that have the highest `logits`."""
    headline, spans = features.find_word_spans(article_index)
    terms: list[UnsupportedTerm] = []
    for word_index in np.argsort(-logits[: len(spans)], kind="stable").tolist():
        row = int(features.offsets[article_index]) + word_index
        if len(terms) < _MAX_PRIMARY_TERMS and logits[word_index] > logits.max() - _PRIMARY_LOGIT_MARGIN:
            terms.append(_explain_word(features, article_index, row, headline, spans[word_index]))
        elif not features.relation_features[FREQUENCY, [EXACT, SYNONYM], row].any():
            terms.append(UnsupportedTerm(headline.get_original_text(*spans[word_index]), "missing", is_primary=False))
    # Among primary terms, one with a replacement in the story is the most informative.
    return sorted(terms, key=lambda term: (not term.is_primary, term.is_primary and term.replacement is None))


def _explain_word(
    features: ClaimFeatures, article_index: int, row: int, headline: Spans, span: tuple[int, int]
) -> UnsupportedTerm:
    word = headline.get_original_text(*span)
    if (comparison := features.number_comparisons.get(row)) and not comparison.is_matched:
        word = headline.get_original_text(comparison.claim.number.start, comparison.claim.number.end)
        if (conflict := comparison.conflict) is None or comparison.conflict_score < _MIN_CONFLICT_SCORE:
            return UnsupportedTerm(word, "missing")
        paragraph = Spans(features.articles[article_index].paragraphs[conflict.paragraph_index], headline.language, [])
        stated = paragraph.get_original_text(conflict.number.start, conflict.number.end)
        return UnsupportedTerm(word, "number", stated, conflict.paragraph_index)
    context_scores = features.relation_features[CONTEXT, :, row]
    match_score = max(context_scores[EXACT], context_scores[SYNONYM])
    if context_scores[ANTONYM] > match_score:
        return UnsupportedTerm(word, "opposite", *_quote_best_mention(features, article_index, row, ANTONYM))
    if context_scores[MILDER] > match_score:
        return UnsupportedTerm(word, "milder", *_quote_best_mention(features, article_index, row, MILDER))
    if not match_score:
        return UnsupportedTerm(word, "misplaced" if comparison else "missing")
    paragraph_index = int(features.mentions.node_indices[_find_best_mention(features, row, EXACT, SYNONYM)]) - 1
    # Each is the story's rate of the cue minus the headline's.
    before, after, in_sentence, hedge = (
        float(features.polarity_features[column + 1][row]) - float(features.polarity_features[column][row])
        for column in (_NEGATION_BEFORE, _NEGATION_AFTER, _NEGATION_IN_SENTENCE, _HEDGE_IN_SENTENCE)
    )
    if max(before, after) > 0.5 and in_sentence > 0:
        return UnsupportedTerm(word, "negated", paragraph=paragraph_index)
    if min(before, after) < -0.5:
        return UnsupportedTerm(word, "affirmed", paragraph=paragraph_index)
    return UnsupportedTerm(word, "hedged" if hedge > 0.5 else "misplaced", paragraph=paragraph_index)


def _find_best_mention(features: ClaimFeatures, row: int, *relations: int) -> int:
    """Return the position of the mention of query `row`, by any of `relations`, with the highest context coverage."""
    mentions = features.mentions
    indices = np.flatnonzero((mentions.query_indices == row) & np.isin(mentions.relations, relations))
    best_index = indices[mentions.context_coverage[indices].argmax()]
    return int(mentions.positions[best_index])


def _quote_best_mention(features: ClaimFeatures, article_index: int, row: int, relation: int) -> tuple[str, int]:
    """Return the original text and the paragraph index of the best mention of query `row` by `relation`."""
    words, position = features.mentions.words, _find_best_mention(features, row, relation)
    node_index = int(features.mentions.node_indices[position])
    paragraph, spans = features.find_word_spans(article_index, node_index)
    word_index = position - words.starts[words.text_indices[position]]
    return paragraph.get_original_text(*spans[word_index]), node_index - 1
