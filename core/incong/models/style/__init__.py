"""Headline style architectures: the default n-gram mixture of experts, and the text CNN."""

from incong.plugins.specs import Architecture

ARCHITECTURES = [
    Architecture(
        "ngrams",
        "style",
        "incong.models.style.ngrams:NgramEstimator",
        {"epochs": 15, "batch_size": 512, "learning_rate": 0.05, "patience": 15},
        "The default: linear experts over hashed n-grams, combined by a gating network.",
    ),
    Architecture(
        "cnn",
        "style",
        "incong.models.style.cnn:CnnEstimator",
        {"epochs": 6, "batch_size": 64, "learning_rate": 0.002, "patience": 2},
        "A text CNN over word vectors and token features.",
    ),
]
