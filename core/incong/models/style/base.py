"""The estimator interface of the style task."""

from collections.abc import Sequence

from incong.items import Headline
from incong.models.estimator import Estimator

type TokenAttributions = list[tuple[str, float]]
"""A headline's tokens in order, each with its contribution to the logit."""


class StyleEstimator(Estimator[Headline, float]):
    """Predicts one uncalibrated logit for each headline."""

    decision_boundary = 0.0
    """The prediction that the training loss maps to a probability of 0.5."""

    def compute_attributions(self, items: Sequence[Headline]) -> list[TokenAttributions]:
        """Return the token attributions for each of `items`. By default there are none, so nothing is highlighted."""
        return [[] for _ in items]
