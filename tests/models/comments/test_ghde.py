import json

import pytest
from corpus import create_corpus

import incong
from incong.models.storage import read_metadata

ROWS = create_corpus("bn", 40)
STORY = ROWS[0]["body"].split("\n\n")
COMMENTS = [STORY[-1], ROWS[1]["body"].split("\n\n")[0]]
POST = {"post_title": ROWS[0]["headline"], "post_body": "\n\n".join(STORY[:-1]), "lang": "bn"}


def get_comment_scores(cli, directory, rows):
    path = directory.with_name("comments.jsonl")
    path.write_text("".join(json.dumps(row) + "\n" for row in rows))
    result = cli("comments", path, "--model", directory, "--format", "jsonl")
    assert result.exit_code == 0, result.output
    return [json.loads(line)["score"] for line in result.stdout.splitlines()]


def test_news_model_scores_comment_as_last_paragraph(cli, tmp_path):
    directory = incong.train(ROWS, output=tmp_path / "model", arch="bghde", embeddings="corpus", min_count=2, epochs=0)
    checker = incong.load(directory)
    paragraph_scores = [
        checker.check(POST["post_title"], [*STORY[:-1], comment]).paragraphs[-1].score for comment in COMMENTS
    ]
    odds = read_metadata(directory).data["foreign_paragraph_odds"]
    assert 0.05 < odds < 0.5
    expected = [score / (score + odds * (1 - score)) for score in paragraph_scores]
    assert get_comment_scores(cli, directory, [POST | {"comment": comment} for comment in COMMENTS]) == pytest.approx(
        expected, abs=1e-4
    )


def test_comment_model_trains_and_accepts_post_without_title_or_body(cli, tmp_path):
    settings = {"embeddings": "corpus", "min_count": 2, "epochs": 1, "learning_rate": 1e-4}
    (tmp_path / "news.jsonl").write_text("".join(json.dumps(row) + "\n" for row in ROWS))
    directory = incong.train(
        tmp_path / "news.jsonl", output=tmp_path / "model", task="comments", arch="bghde", **settings
    )
    assert read_metadata(directory).trainable_parameters == 1_214_702
    for missing in ({}, {"post_title": ""}, {"post_body": ""}):
        relevant, moved = get_comment_scores(
            cli, directory, [POST | missing | {"comment": comment} for comment in COMMENTS]
        )
        assert relevant < moved
