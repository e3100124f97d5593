import gzip
import zipfile
from collections import Counter

import numpy as np
import pytest
from gensim.models import FastText, KeyedVectors
from gensim.models.fasttext import save_facebook_model

from incong.config import Settings
from incong.errors import IncongError
from incong.features.embeddings import load_word_vectors

LINES = "ferry 1 2 3\nFares 4 5 6\nnew york 7 8 9\n. . . 1 1 1\nat\u00a0home 2 2 2\n"
COUNTS = {"ferry": 6, "fares": 2, "new york": 1, "unseen": 1}


def load_vectors(path, counts=COUNTS, lang="en"):
    return load_word_vectors(counts, [], Settings(lang, embeddings=str(path)))


def write_zip(path):
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("vectors.txt", LINES)


WRITERS = {
    "glove.txt": lambda path: path.write_text(LINES, "utf-8"),
    "word2vec.vec": lambda path: path.write_text("5 3\n" + LINES.replace("\n", " \n"), "utf-8"),
    "windows.txt": lambda path: path.write_bytes((LINES + "\n").replace("\n", "\r\n").encode("utf-8-sig")),
    "tabs.tsv": lambda path: path.write_text(LINES.replace(" ", "\t"), "utf-8"),
    "glove.txt.gz": lambda path: path.write_bytes(gzip.compress(LINES.encode())),
    "glove.zip": write_zip,
}


@pytest.mark.parametrize("name", WRITERS)
def test_text_formats_give_identical_vectors_and_coverage(tmp_path, name):
    WRITERS[name](tmp_path / name)
    vectors = load_vectors(tmp_path / name)
    assert vectors.matrix[:3].tolist() == [[1, 2, 3], [4, 5, 6], [7, 8, 9]]
    assert vectors.metadata == {
        "source": name,
        "dimensions": 3,
        "vocabulary": 4,
        "coverage": 0.75,
        "token_coverage": 0.9,
    }


def test_word2vec_binary_vectors_are_read_exactly(tmp_path):
    expected = KeyedVectors(20)
    expected.add_vectors(["fares", "ferry"], np.random.default_rng(0).normal(size=(2, 20)))
    expected.save_word2vec_format(str(tmp_path / "vectors.bin"), binary=True)
    np.testing.assert_array_equal(load_vectors(tmp_path / "vectors.bin").matrix[:2], expected[["ferry", "fares"]])


def test_fasttext_binary_covers_out_of_vocabulary_words(tmp_path):
    model = FastText([["ferry", "fares"]] * 5, vector_size=8, min_count=1, bucket=50, workers=1)
    save_facebook_model(model, str(tmp_path / "vectors.bin"))
    vectors = load_vectors(tmp_path / "vectors.bin")
    np.testing.assert_allclose(vectors.matrix, model.wv[list(COUNTS)], atol=1e-6)
    assert vectors.metadata["coverage"] == 1


def test_tokens_are_normalized_before_lookup(tmp_path):
    (tmp_path / "bn.txt").write_text("ব\u09dc 1 2\n", "utf-8")
    (tmp_path / "zh.txt").write_text("颱風 3 4\n", "utf-8")
    assert load_vectors(tmp_path / "bn.txt", {"ব\u09a1\u09bc": 1}, "bn").matrix.tolist() == [[1, 2]]
    assert load_vectors(tmp_path / "zh.txt", {"台风": 1}, "zh").matrix.tolist() == [[3, 4]]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"ferry 1 2 3\nfares 4 5\n", "bad.txt: line 2"),
        (b"ferry 1 2 3\nfares 4 x 6\n", "bad.txt: line 2"),
        (b"ferry 1 2 3\nfares 4 nan 6\n", "bad.txt: line 2"),
        (b"9 3\nferry 1 2 3\n", "declares 9 vectors"),
        (b"\x80\x04K\x01.", "pickle"),
        (b"other 1 2 3\n", "none of the corpus's words"),
        (b"", "none of the corpus's words"),
    ],
)
def test_malformed_file_error_names_the_cause(tmp_path, content, message):
    (tmp_path / "bad.txt").write_bytes(content)
    with pytest.raises(IncongError, match=message):
        load_vectors(tmp_path / "bad.txt")


@pytest.mark.parametrize(("lang", "name"), [("en", "glove"), ("bn", "bengali-glove"), ("zh", "chinese-word2vec")])
def test_named_vectors_are_downloaded_from_the_hub(tmp_path, monkeypatch, lang, name):
    write_zip(tmp_path / "cached.zip")
    monkeypatch.setattr("huggingface_hub.hf_hub_download", lambda repository, file: tmp_path / "cached.zip")
    assert load_vectors(name, lang=lang).matrix[0].tolist() == [1, 2, 3]


def test_unknown_source_error_lists_the_named_vectors(tmp_path):
    # A directory without a model fails in sentence-transformers, with no network request.
    with pytest.raises(IncongError, match=r"neither a file nor.*\(glove, corpus\).*sentence-transformers"):
        load_vectors(tmp_path)


def test_missing_vector_file_is_not_looked_up_as_a_model():
    with pytest.raises(IncongError, match=r"file vectors/glove\.txt does not exist"):
        load_vectors("vectors/glove.txt")


def test_corpus_word2vec_is_deterministic_and_clusters_topics():
    rng = np.random.default_rng(0)
    texts = [[f"{topic}{index}" for index in rng.integers(40, size=30)] for topic in "ab" * 100]
    counts = Counter(word for text in texts for word in text)
    first, second = (load_word_vectors(counts, texts, Settings("en")).matrix for _ in range(2))
    np.testing.assert_array_equal(first, second)
    assert first.shape == (80, 300)
    topics = np.array([word[0] for word in counts])
    assert ((first @ first.T > 0) == (topics[:, None] == topics)).mean() > 0.95
