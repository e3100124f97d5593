"""GHDE, the graph-based hierarchical dual encoder of Yoon et al. (2021)."""

from incong.plugins.specs import Architecture

ARCHITECTURES = [
    Architecture(
        "ghde",
        "incongruence",
        "incong.models.ghde.estimator:GhdeEstimator",
        {"batch_size": 120, "learning_rate": 0.001, "sampling": "random"},
        "The graph-based hierarchical dual encoder of Yoon et al. (2021).",
    ),
]
