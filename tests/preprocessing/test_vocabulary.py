from incong.preprocessing.vocabulary import UNKNOWN_ID, Vocabulary, count_words


def test_ids_follow_frequency_and_survive_save_and_load(tmp_path):
    counts = count_words([["quay", "নদী", "港"], ["নদী", "港", "নদী"]], min_count=2)
    assert list(counts.items()) == [("নদী", 3), ("港", 2)]
    Vocabulary(counts).save(tmp_path)
    assert Vocabulary.load(tmp_path).encode_words(["港", "quay", "নদী"]) == [2, UNKNOWN_ID, 1]
