"""The default model: a small graph network over precomputed lexical matching features."""

from incong.plugins.specs import Architecture

ARCHITECTURES = [
    Architecture(
        "match",
        "incongruence",
        "incong.models.match.estimator:MatchEstimator",
        {"epochs": 4, "batch_size": 64, "learning_rate": 0.002, "per_article": 6, "varied": True},
        "The default: a small graph network over word-matching features.",
    ),
]
