"""The words whose presence is an input to the second and third networks of the deep ensemble."""

import numpy as np
from scipy.special import xlogy
from sklearn.feature_extraction.text import CountVectorizer

from incong_baselines.stance.official import REFUTING_WORDS

_HEDGE_WORDS = ("according", "alleged", "allegedly", "apparently", "appears", "claim", "claims", "maybe", "reportedly")
CUE_WORDS = [*REFUTING_WORDS, "denies", "doubts", *_HEDGE_WORDS]
_SEED_WORDS = ("fake", "hoax", "claim", "reportedly")
_WORDS_PER_SEED = 4


def find_informative_words(bodies: list[list[str]], stopwords: frozenset[str]) -> list[str]:
    """Return the words, except `stopwords`, with the highest mutual information with each seed word in `bodies`."""
    vectorizer = CountVectorizer(analyzer=lambda words: [word for word in words if word not in stopwords], binary=True)
    presence, selected_words = vectorizer.fit_transform(bodies), []
    vocabulary, rates = vectorizer.get_feature_names_out(), presence.mean(axis=0).A1
    for column in (vectorizer.vocabulary_[word] for word in _SEED_WORDS if word in vectorizer.vocabulary_):
        joint_rates, seed_rate = (presence.T @ presence[:, column]).toarray().ravel() / len(bodies), rates[column]
        cells = [joint_rates, rates - joint_rates, seed_rate - joint_rates, 1 - rates - seed_rate + joint_rates]
        joint = np.array(cells).clip(0)
        # The seed word's entropy is the same for every word, so it is omitted.
        information = xlogy(joint, joint).sum(0) - xlogy(rates, rates) - xlogy(1 - rates, 1 - rates)
        ranking = np.argsort(-information, kind="stable")
        selected_words += vocabulary[ranking[ranking != column][:_WORDS_PER_SEED]].tolist()
    return list(dict.fromkeys(selected_words))
