"""The default stance model: relatedness from lexical features, then the side from cue words and the verifier."""

from incong.plugins.specs import Architecture

ARCHITECTURES = [
    Architecture(
        "two-step",
        "stance",
        "incong.models.stance.estimator:TwoStepEstimator",
        {"epochs": 1, "batch_size": 8, "learning_rate": 0.0005},
        "The default: relatedness from matching words, then stance from the closest sentences.",
    ),
]
