"""Layout of an article's graph: the headline at the centre, and the paragraphs clockwise on a circle."""

import math
from typing import NamedTuple

from incong.reports.verdicts import get_off_topic_indices
from incong.results import CheckResult

_CIRCLE_RADIUS = 78
_MAX_NODE_RADIUS = 12
_MIN_LABELLED_RADIUS = 8


class ParagraphNode(NamedTuple):
    number: int
    x: float
    y: float
    radius: float
    edge_width: float
    off_topic: bool
    disconnected: bool
    """Whether a finding reports the paragraph as unrelated to the headline."""

    @property
    def has_label(self) -> bool:
        return self.radius >= _MIN_LABELLED_RADIUS


def has_unrelated_headline(result: CheckResult) -> bool:
    """Return whether `result` has an `unrelated_headline` finding."""
    return any(finding.kind == "unrelated_headline" for finding in result.findings)


def compute_nodes(result: CheckResult) -> list[ParagraphNode]:
    """Return the nodes of `result` in drawing order. Off-topic nodes are last, so that no other node covers them."""
    paragraph_count, off_topic_indices = len(result.paragraphs), set(get_off_topic_indices(result))
    is_unrelated = has_unrelated_headline(result)
    default_radius = min(_MAX_NODE_RADIUS, max(1.0, 0.85 * math.pi * _CIRCLE_RADIUS / max(1, paragraph_count)))
    nodes = []
    for index, paragraph in enumerate(result.paragraphs):
        angle = 2 * math.pi * index / paragraph_count
        off_topic = index in off_topic_indices
        disconnected = is_unrelated or off_topic
        nodes.append(
            ParagraphNode(
                number=index + 1,
                x=round(_CIRCLE_RADIUS * math.sin(angle), 1),
                y=round(-_CIRCLE_RADIUS * math.cos(angle), 1),
                radius=round(max(default_radius, _MIN_LABELLED_RADIUS) if off_topic else default_radius, 1),
                edge_width=1.5 if disconnected else round(0.3 + default_radius / 3 * (1 - paragraph.score), 1),
                off_topic=off_topic,
                disconnected=disconnected,
            )
        )
    return sorted(nodes, key=lambda node: node.off_topic)
