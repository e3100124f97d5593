"""The architectures for comment relevance."""

from incong.plugins.specs import Architecture

_NETWORK_SETTINGS = {"epochs": 15, "batch_size": 256, "learning_rate": 0.02, "patience": 15}
ARCHITECTURES = [
    Architecture(
        "thread",
        "comments",
        "incong.models.comments.thread:ThreadEstimator",
        _NETWORK_SETTINGS,
        "The default: a small network over a similarity graph of the post and its comments.",
    ),
    Architecture(
        "overlap",
        "comments",
        "incong.models.comments.overlap:OverlapEstimator",
        _NETWORK_SETTINGS,
        "A small network over the terms and topics that a comment shares with its post. It ignores the thread.",
    ),
    Architecture(
        "ghde",
        "comments",
        "incong.models.ghde.comments:GhdeCommentEstimator",
        {"batch_size": 120, "learning_rate": 0.001},
        "GHDE, with the comment as the last paragraph of its post.",
    ),
]
