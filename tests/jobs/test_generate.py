import json
from collections import Counter
from datetime import date
from random import Random

import numpy as np
import pytest
from corpus import create_corpus
from hypothesis import given, settings
from hypothesis import strategies as st

import incong
from incong.generation.headline_edits import HeadlinePerturber
from incong.generation.splits import SPLITS, split_by_date
from incong.generation.swaps import swap_paragraphs
from incong.items import Article
from incong.jobs import generate
from incong.plugins.registry import get_registry
from incong.readers.reader import read_rows
from incong.readers.schema import ARTICLES
from incong.utils import resumable_output

ROWS = create_corpus("en", 400)
ENGLISH = get_registry().get_language("en")


def read_splits(directory):
    return {
        name: [json.loads(line) for line in (directory / f"{name}.jsonl").read_bytes().splitlines()] for name in SPLITS
    }


@pytest.fixture(scope="module")
def dataset(tmp_path_factory):
    directory = tmp_path_factory.mktemp("generated") / "set"
    incong.generate(ROWS, "en", directory)
    return read_splits(directory)


def test_classes_are_balanced_and_paragraph_labels_identify_donor_text(dataset):
    sources = {row["id"]: row for row in ROWS}
    for rows in dataset.values():
        assert Counter(row["label"] for row in rows) == {0: len(rows) / 2, 1: len(rows) / 2}
        for row in rows:
            source, donor = sources[row["source_id"]], sources.get(row["donor_id"])
            assert len(row["paragraphs"]) == len(source["body"].split("\n\n"))
            assert row["headline"] == (donor if row["kind"] == "headline" else source)["headline"]
            for text, label in zip(row["paragraphs"], row["paragraph_labels"], strict=True):
                assert text in (donor if label else source)["body"]
            if donor:
                assert donor["outlet"] == source["outlet"]
                assert abs(date.fromisoformat(donor["date"]) - date.fromisoformat(source["date"])).days > 2
    assert {row["kind"] for row in dataset["train"]} == {"intact", "similar", "headline"}


def test_splits_follow_the_dates_and_share_no_article_or_donor(dataset):
    article_ids = [
        {row[key] for row in rows for key in ("source_id", "donor_id")} - {None} for rows in dataset.values()
    ]
    assert sum(map(len, article_ids)) == len(set.union(*article_ids)) > 390
    train, validation, test = ([row["date"] for row in rows] for rows in dataset.values())
    assert max(train) < min(validation) <= max(validation) < min(test)


def test_output_depends_on_seed_but_not_on_worker_count(dataset, tmp_path, monkeypatch):
    incong.generate(ROWS, "en", tmp_path / "other", seed=1)
    assert read_splits(tmp_path / "other") != dataset
    monkeypatch.setattr(generate, "_PAIRS_PER_SHARD", 10)
    incong.generate(ROWS, "en", tmp_path / "same", workers=2)
    assert read_splits(tmp_path / "same") == dataset


def test_similar_donors_share_more_headline_words_than_random_ones(dataset, tmp_path):
    incong.generate(ROWS, "en", tmp_path / "set", sampling="random")
    words = {row["id"]: set(row["headline"].split()) - {"of"} for row in ROWS}

    def compute_mean_overlap(rows):
        return np.mean([len(words[row["source_id"]] & words[row["donor_id"]]) for row in rows if row["label"]])

    assert compute_mean_overlap(dataset["train"]) > 5 * compute_mean_overlap(read_splits(tmp_path / "set")["train"])


def test_near_duplicate_is_never_a_donor(tmp_path):
    near_duplicates = [
        {**row, "id": f"again-{row['id']}", "headline": f"{row['headline']} again", "body": f"Once more. {row['body']}"}
        for row in ROWS[:100]
    ]
    incong.generate(
        [{**row, "date": None} for row in ROWS[:100] + near_duplicates], "en", tmp_path / "set", split=(1, 0, 0)
    )
    swapped = [row for row in read_splits(tmp_path / "set")["train"] if row["label"]]
    assert len(swapped) > 90
    assert all(row["source_id"].removeprefix("again-") != row["donor_id"].removeprefix("again-") for row in swapped)


def test_interrupted_run_resumes_with_no_row_lost_or_repeated(dataset, tmp_path, monkeypatch):
    source = tmp_path / "corpus.jsonl"
    source.write_text("".join(json.dumps(row) + "\n" for row in ROWS))
    render, calls = generate.render_pairs, []

    def render_until_stopped(shard, **options):
        calls.append(shard)
        if len(calls) == 6:
            raise KeyboardInterrupt
        return render(shard, **options)

    monkeypatch.setattr(generate, "_PAIRS_PER_SHARD", 20)
    monkeypatch.setattr(generate, "render_pairs", render_until_stopped)
    monkeypatch.setattr(resumable_output, "CHECKPOINT_SECONDS", 0)
    with pytest.raises(KeyboardInterrupt):
        incong.generate(source, "en", tmp_path / "set", workers=1)
    assert not (tmp_path / "set").exists()
    incong.generate(source, "en", tmp_path / "set", workers=1, resume=True)
    assert read_splits(tmp_path / "set") == dataset
    assert len(calls) == 11


def test_tsv_output_round_trips(cli, dataset, tmp_path):
    source = tmp_path / "corpus.jsonl"
    source.write_text("".join(json.dumps(row) + "\n" for row in ROWS))
    assert cli("generate", source, "--lang", "en", "-o", tmp_path / "set", "--format", "tsv").exit_code == 0
    rows = list(read_rows([tmp_path / "set/test.tsv"], ARTICLES))
    assert [row["paragraph_labels"] for row in rows] == [row["paragraph_labels"] for row in dataset["test"]]
    second_run = cli("generate", source, "--lang", "en", "-o", tmp_path / "set")
    assert second_run.exit_code == 2
    assert "--force" in second_run.stderr


@settings(max_examples=60, derandomize=True, deadline=None)
@given(st.sampled_from("ABCD"), st.integers(2, 12), st.integers(1, 12), st.integers())
def test_swap_types_keep_both_stories_in_order(swap_type, target_size, donor_size, seed):
    target, donor = (
        Article("", [f"{name} paragraph {index:02} with enough words to stand alone" for index in range(count)])
        for name, count in (("target", target_size), ("donor", donor_size))
    )
    swapped = swap_paragraphs(target, range(target_size), donor, swap_type, ENGLISH, Random(seed))
    indices = [index for index, text in enumerate(swapped.paragraphs) if text.startswith("donor")]
    assert indices == np.flatnonzero(swapped.paragraph_labels).tolist() != []
    assert len(swapped.paragraphs) == target_size + len(indices) * (swap_type in "AB")
    assert swap_type in "BD" or indices[-1] - indices[0] == len(indices) - 1
    for name in ("target", "donor"):
        texts = [text for text in swapped.paragraphs if text.startswith(name)]
        assert texts == sorted(texts) != []


def test_swap_keeps_the_target_dateline():
    target = Article(
        "", ["TARNWICK (Wire) - The ferry will run twice a day from June, the council said.", "It was full."]
    )
    donor = Article("", ["MARLOW (Wire) - The choir sold out its spring concert within an hour on Monday."])
    swapped = swap_paragraphs(target, [0, 1], donor, "C", ENGLISH, Random(1))
    assert swapped.paragraphs[0].startswith("TARNWICK (Wire) - ")
    assert "MARLOW" not in " ".join(swapped.paragraphs)


def test_edits_make_every_kind_of_false_headline_and_harmless_ones():
    story = "Fares in Tarnwick may rise by 1,234 pence, said the mayor of Tarnwick."
    article = Article("Tarnwick fares may rise by 1,234 pence", [story])
    donor = Article("Marlow choir sells out", ["The choir of Marlow sold out."])
    edits = {HeadlinePerturber(article, ENGLISH, Random(seed)).falsify_headline(donor) for seed in range(40)}
    assert {kind for kind, _ in edits} == {"number", "name", "contradiction", "overstatement"}
    assert {
        ("name", "Marlow fares may rise by 1,234 pence"),
        ("overstatement", "Tarnwick fares rise by 1,234 pence"),
    } <= edits
    assert "Tarnwick fares may rise by 1,200 pence" in {
        HeadlinePerturber(article, ENGLISH, Random(seed)).reword_headline() for seed in range(9)
    }


@settings(max_examples=60, derandomize=True, deadline=None)
@given(st.lists(st.integers(-1, 40), max_size=80))
def test_no_later_article_is_in_an_earlier_split(days):
    days = np.array(days, int)
    splits = split_by_date(days, (8, 1, 1), np.random.default_rng(0))
    assert all(
        days[(splits == a) & (days >= 0)].max(initial=0) <= days[(splits > a) & (days >= 0)].min(initial=99)
        for a in (0, 1)
    )


def test_length_order_outlet_and_datelines_do_not_leak_the_label(data, tmp_path):
    from sklearn.ensemble import HistGradientBoostingClassifier
    from sklearn.model_selection import cross_val_score

    incong.generate(
        [data / "news/zh/reuters.jsonl.gz", data / "news/zh/rfi.jsonl.gz"], "zh", tmp_path / "set", workers=1
    )
    rows, cues = read_splits(tmp_path / "set")["train"], get_registry().get_language("zh").cues.compiled

    def extract_features(position, row):
        lengths = [len(text) for text in row["paragraphs"]]
        datelines = [bool(cues["dateline"].match(text)) for text in row["paragraphs"]]
        credits = [bool(cues["sign_off"].search(text)) for text in row["paragraphs"]]
        sizes = [len(row["headline"]), len(lengths), sum(lengths), np.std(lengths), min(lengths), max(lengths)]
        attribution = [datelines[0], sum(datelines[1:]), credits[-1], sum(credits[:-1])]
        return [
            *sizes,
            lengths[0],
            lengths[-1],
            *attribution,
            position,
            position % 2,
            row["outlet"] == rows[0]["outlet"],
        ]

    table, labels = [extract_features(index, row) for index, row in enumerate(rows)], [row["label"] for row in rows]
    classifier = HistGradientBoostingClassifier(max_iter=40, max_depth=4)
    assert cross_val_score(classifier, table, labels, scoring="roc_auc", cv=3).mean() < 0.55


def test_edits_include_role_kinds(tmp_path):
    rows = [
        row | {"headline": f"{row['headline']} injures 50", "body": f"It left 50 injured and 7 dead. {row['body']}"}
        for row in ROWS[:60]
    ]
    summary = incong.generate(rows, "en", tmp_path / "set", edits=1, headline_swaps=0)
    assert summary["kind_role"] and summary["kind_number"]


def test_input_inside_the_output_directory_is_not_replaced(tmp_path):
    incong.generate(ROWS[:60], "en", tmp_path)
    with pytest.raises(incong.IncongError, match="would replace the input"):
        incong.generate([tmp_path / "train.jsonl", ROWS[70]], "en", tmp_path, force=True)
