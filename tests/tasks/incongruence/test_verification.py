import pytest
from corpus import create_corpus

import incong
from incong.results import FAST_NOTE

LAWSUIT = "Packaging firm Keltpack has sued Norvane Dairy over unpaid bills. The case will be heard in June."
QUARRY = "The meeting ran for four hours. Halden council rejected plans for a new quarry by eleven votes to three."


def test_contradiction_names_its_words_and_deciding_sentence():
    result = incong.check("Halden council approves new quarry", QUARRY)
    (finding,) = result.findings
    assert (finding.kind, finding.relation) == ("unsupported_claim", "contradicted")
    assert any("approves" in term for term in finding.terms)
    assert finding.sentence.startswith("Halden council rejected")
    assert result.score >= result.threshold


def test_fast_mode_omits_the_verifier_and_says_so():
    default, fast = (incong.check("Keltpack sues Norvane Dairy", LAWSUIT, fast=fast) for fast in (False, True))
    assert default.checks == [*fast.checks, "verifier"]
    assert (FAST_NOTE in default.notes, FAST_NOTE in fast.notes) == (False, True)


def test_fast_cannot_be_combined_with_deep(cli):
    outcome = cli("check", "--fast", "--deep", "--headline", "Keltpack sues", "--body", LAWSUIT)
    assert outcome.exit_code == 2
    assert "--fast" in outcome.stderr


def test_deep_mode_keeps_the_default_verdicts():
    headlines = ("Halden council rejects new quarry", "Halden council approves new quarry")
    results = [incong.check(headline, QUARRY, deep=True) for headline in headlines]
    assert [result.incongruent for result in results] == [False, True]
    assert "verifier" in results[0].checks


def test_any_entailment_model_can_replace_the_verifier(create_entailment_model):
    result = incong.load("en", deep=str(create_entailment_model())).check("Keltpack sues Norvane Dairy", LAWSUIT)
    assert "entailment" in result.checks
    assert result.score != incong.check("Keltpack sues Norvane Dairy", LAWSUIT).score


def test_new_model_has_no_verifier_until_one_is_named(tmp_path):
    directory = incong.train(create_corpus("en", 24), "en", tmp_path / "model", epochs=1)
    plain, verified = (incong.load(directory, verifier=name).check("Keltpack sues", LAWSUIT) for name in (None, "en"))
    assert ("verifier" in plain.checks, "verifier" in verified.checks) == (False, True)


@pytest.mark.parametrize("fast", [False, True])
def test_term_in_the_body_is_never_reported_missing(fast):
    body = ["Photo: Lighthouse keeper Orla Venn", "The choir's spring concert sold out in an hour, its director said."]
    result = incong.load("en", fast=fast, threshold=0).check("Lighthouse keeper wins lottery", body)
    missing = [term for finding in result.findings if "never gives" in finding.message for term in finding.terms]
    assert result.findings
    assert "lottery" in missing or not fast
    assert not {"Lighthouse", "keeper"} & set(missing)


def test_score_just_below_the_threshold_is_a_near_miss():
    score = incong.check("Keltpack sues Norvane Dairy", LAWSUIT).score
    near, far = (
        incong.load("en", threshold=threshold).check("Keltpack sues Norvane Dairy", LAWSUIT)
        for threshold in (score + 1e-4, 0.999)
    )
    assert (near.incongruent, near.near_miss, far.near_miss) == (False, True, False)
