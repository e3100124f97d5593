"""The architecture that trains a verifier."""

from incong.plugins.specs import Architecture

ARCHITECTURES = [
    Architecture(
        "verifier",
        "incongruence",
        "incong.models.verifier.estimator:VerifierEstimator",
        {"epochs": 1, "batch_size": 16, "learning_rate": 5e-5, "per_article": 2, "varied": True},
        "A cross-encoder that reads the headline's meaning, for `check --verifier`.",
    ),
]
