import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from incong.plugins.registry import get_registry
from incong.verifier.evidence import EVIDENCE_PARAGRAPHS, StoryIndex, split_segments
from incong.verifier.pairs import restore_case, split_claims

ENGLISH = get_registry().get_language("en")
FILLER = [f"The harbour office published its usual notice about mooring number {number}." for number in range(200)]


def test_evidence_holds_the_lead_a_late_claim_and_its_refutation():
    paragraphs = ["The council met on Monday.", *FILLER, "A post says the lighthouse was sold. That is false.", *FILLER]
    evidence = [sentence.text for sentence in StoryIndex(paragraphs, ENGLISH).select_evidence("Lighthouse sold")]
    assert evidence[0] == paragraphs[0]
    assert {"A post says the lighthouse was sold.", "That is false."} <= set(evidence)
    assert sum(map(len, evidence)) <= EVIDENCE_PARAGRAPHS * ENGLISH.paragraph_length


@settings(max_examples=100, derandomize=True, deadline=None)
@given(st.text("ab ,.。中!", max_size=300), st.integers(4, 40), st.sampled_from(["en", "zh"]))
def test_segments_are_bounded_and_lose_no_text(text, max_length, lang):
    segments = list(split_segments(text, get_registry().get_language(lang), max_length))
    assert all(len(segment) <= max_length for segment in segments)
    assert "".join(segments).replace(" ", "") == text.replace(" ", "")


def test_only_a_summary_is_split_into_claims():
    assert split_claims("Ferry sinks. Crew safe.", ENGLISH) == ["Ferry sinks. Crew safe."]
    assert split_claims(" ".join(FILLER[:3]), ENGLISH) == FILLER[:3]


@pytest.mark.parametrize("convert_case", [str.upper, str.title])
def test_headline_takes_the_case_of_its_evidence(convert_case):
    headline = "Ferry to Tarnwick sinks"
    assert restore_case(convert_case(headline), "The ferry to Tarnwick sank.") == headline
