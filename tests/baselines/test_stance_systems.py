import random
from pathlib import Path

import numpy as np
import pytest
from corpus import create_corpus

import incong
from incong.errors import IncongError
from incong_baselines.stance.augmentation import WordSubstituter, split_windows
from incong_baselines.stance.indicator_words import find_informative_words
from incong_baselines.stance.wordnet import WordNet

WORDNET_DIRECTORY = Path("/usr/share/wordnet")
BODY_TEMPLATES = {"agree": "Officials confirmed {}.", "disagree": "It is a hoax that {}.", "discuss": "Reportedly {}."}
EMBEDDING_SETTINGS = {"dimensions": 12}
LSTM_SETTINGS = EMBEDDING_SETTINGS | {"epochs": 5, "patience": 5, "batch_size": 16, "learning_rate": 0.01}


def create_stance_rows(article_count):
    """Return a related and an unrelated pair for each article. Cue words identify every stance."""
    rng, articles, rows = random.Random(0), create_corpus("en", article_count), []
    for index, article in enumerate(articles):
        stance = rng.choice(list(BODY_TEMPLATES))
        body = BODY_TEMPLATES[stance].format(article["headline"].lower())
        rows.append({"headline": article["headline"], "body": body, "stance": stance})
        rows.append({"headline": f"Lottery {articles[index - 1]['headline'][:6]}", "body": body, "stance": "unrelated"})
    return rows


@pytest.mark.parametrize(
    ("arch", "settings"),
    [
        ("fnc-baseline", {}),
        ("ucl", {"epochs": 15}),
        ("ucl-ensemble", {"epochs": 15}),
        ("eigenvector", EMBEDDING_SETTINGS | {"classifier": "knn"}),
        ("best-sentences", EMBEDDING_SETTINGS | {"classifier": "rbf"}),
        ("mixed-vectors", EMBEDDING_SETTINGS),
        ("bilstm", LSTM_SETTINGS),
        ("conditional-lstm", LSTM_SETTINGS),
    ],
)
def test_reloaded_system_beats_majority_class_and_is_batch_independent(tmp_path, arch, settings):
    rows = create_stance_rows(70)
    scorer = incong.load(incong.train(rows, "en", tmp_path / "model", arch=arch, **settings))
    results = list(scorer.score_many(rows))
    assert np.mean([result.stance == row["stance"] for result, row in zip(results, rows, strict=True)]) > 0.6
    assert scorer.score_one(rows[4]).probabilities == pytest.approx(results[4].probabilities, abs=1e-4)


@pytest.mark.parametrize("length", [1, 75, 150, 151, 225, 226, 1000])
def test_windows_cover_all_words_and_last_window_exceeds_stride(length):
    words = list(range(length))
    windows = split_windows(words)
    assert [window[0] for window in windows] == list(range(0, 75 * len(windows), 75))
    assert windows[-1][-1] == words[-1]
    assert all(len(window) == 150 for window in windows[:-1])
    assert min(length, 76) <= len(windows[-1]) <= 150


def test_informative_words_are_ranked_by_cooccurrence_with_seed_word():
    rng = random.Random(0)
    bodies = [
        [f"w{rng.randrange(40)}" for _ in range(9)] + ["hoax", "snopes"] * (index % 4 == 0) for index in range(80)
    ]
    words = find_informative_words(bodies, frozenset())
    assert words[0] == "snopes" and len(words) == 4 and "hoax" not in words


@pytest.mark.skipif(not WORDNET_DIRECTORY.is_dir(), reason="wordnet-base is not installed")
def test_substitutes_are_wordnet_relatives_with_similar_vectors():
    wordnet = WordNet(WORDNET_DIRECTORY)
    assert {"auto", "motor_vehicle", "taxi"} <= set(wordnet.get_related_words("car"))
    assert "galore" in wordnet.get_related_words("abounding")
    vectors = dict.fromkeys(("car", "auto", "ferry", "dog", "hound"), np.array([1.0, 0])) | {"taxi": np.array([0, 1.0])}
    substituter = WordSubstituter(wordnet, vectors, frozenset())
    words = substituter.substitute_words(["car", "hits", "hot", "dog"], random.Random(0))
    assert words == ["auto", "hits", "hot", "dog"]


def test_missing_wordnet_error_names_the_package(tmp_path):
    settings = EMBEDDING_SETTINGS | {"substitutions": 1, "wordnet": str(tmp_path)}
    with pytest.raises(IncongError, match="wordnet-base"):
        incong.train(create_stance_rows(45), "en", tmp_path / "model", arch="bilstm", **settings)
