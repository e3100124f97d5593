import numpy as np
import pytest
from corpus import create_corpus
from sentence_transformers import SentenceTransformer
from tiny_bert import save_tiny_bert

import incong
from incong.config import Settings
from incong.features.embeddings import load_word_vectors
from incong.features.lexicon import Lexicon
from incong.features.pretrained import load_initial_vectors
from incong.features.term_statistics import l2_normalize
from incong.plugins.registry import get_registry


@pytest.fixture(scope="module")
def encoder_directory(tmp_path_factory):
    return save_tiny_bert(tmp_path_factory.mktemp("encoder"))


def encode_centered(encoder_directory, words):
    vectors = SentenceTransformer(encoder_directory).encode(words, normalize_embeddings=True)
    return vectors - vectors.mean(0)


def test_word_vectors_are_a_rotation_of_the_centered_encoder_output(encoder_directory):
    words = ["ferry", "fares", "harbour", "council", "quay"]
    vectors = load_word_vectors(dict.fromkeys(words, 2), [], Settings("en", embeddings=encoder_directory))
    expected = encode_centered(encoder_directory, words)
    np.testing.assert_allclose(vectors.matrix @ vectors.matrix.T, expected @ expected.T, atol=1e-5)
    assert np.all(np.diff(vectors.matrix.var(0)) <= 1e-6)
    assert (vectors.metadata["dimensions"], vectors.metadata["coverage"]) == (16, 1)


def test_stems_are_encoded_by_their_most_frequent_surface_form(encoder_directory):
    lexicon = Lexicon(get_registry().get_language("en"), ["compani", "ferri", "quay"])
    documents = [["companies ferry quay"], ["companies ferry"], ["company ferries"]]
    matrix = load_initial_vectors(encoder_directory, lexicon, 3, 16, 0, documents)
    expected = l2_normalize(encode_centered(encoder_directory, ["companies", "ferry", "quay"]))
    np.testing.assert_allclose(matrix @ matrix.T, expected @ expected.T, atol=1e-4)


def test_default_model_trained_from_an_encoder_scores_without_it(tmp_path):
    rows, encoder_directory = create_corpus("en", 60), tmp_path / "encoder"
    settings = {"embeddings": save_tiny_bert(encoder_directory), "epochs": 0, "vector_epochs": 0, "dimensions": 24}
    model_directory = incong.train(rows, "en", tmp_path / "model", **settings)
    encoder_directory.rename(tmp_path / "moved")
    checker = incong.load(model_directory, fast=True)
    column_energy = np.square(checker.model.estimator.statistics.unit_vectors).mean(0)
    assert column_energy[:16].sum() > 50 * column_energy[16:].sum()
    assert checker.check(rows[0]["headline"], rows[0]["body"]).status == "ok"
