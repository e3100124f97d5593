import numpy as np
import pytest

from incong.features.sentence_encoder import LongestMatchTokenizer, load_sentence_encoder

ENGLISH_TEXTS = ["floods destroyed the rice harvest", "the hospital has no doctors", "students protest about exams"]


@pytest.mark.parametrize(
    "texts",
    [
        ["heavy rain ruined the crops", "the clinic lacks physicians", "pupils demonstrate against tests"],
        ["বন্যায় ধানের ফসল নষ্ট", "হাসপাতালে ডাক্তার নেই", "পরীক্ষা নিয়ে ছাত্রদের বিক্ষোভ"],
        ["洪水摧毁了稻米收成", "医院没有医生", "学生抗议考试"],
    ],
)
def test_paraphrase_or_translation_is_the_nearest_text(texts):
    encoder = load_sentence_encoder()
    assert (encoder.encode_texts(texts) @ encoder.encode_texts(ENGLISH_TEXTS).T).argmax(1).tolist() == [0, 1, 2]


def test_text_without_known_tokens_has_a_zero_vector():
    vectors = load_sentence_encoder().encode_texts(["", "🙂 \ud800", "ferry"])
    assert np.linalg.norm(vectors, axis=1) == pytest.approx([0, 0, 1])


def test_tokenizer_takes_the_longest_match_and_ignores_case_and_accents():
    tokenizer = LongestMatchTokenizer(["▁ca", "▁cafe", "s", "手", "手机"])
    assert tokenizer.tokenize_text("Cafés, 新手机!").tolist() == [1, 2, 4]
