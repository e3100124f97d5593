"""Stanza, BNLP and CKIP, each through its own library, on a tiny model that the test builds."""

import json
import pickle
import random

import numpy as np
import pytest
import torch

from incong.config import Settings
from incong.errors import IncongError
from incong.preprocessing.tokenization import TokenFeatures, create_tokenizer


def create_analyzers(lang, tokenizer, **options):
    settings = Settings(lang, tokenizer=tokenizer, features=("pos",), options=options)
    return create_tokenizer(settings), TokenFeatures(settings)


def decode_tags(rows, tags):
    assert (rows.sum(axis=1) == 1).all()
    return [tags[column] for column in rows.argmax(axis=1)]


@pytest.fixture
def stanza_directory(tmp_path):
    from stanza.models import tagger, tokenizer

    choose = random.Random(0).choice
    sentences = [["the", choose(["ferry", "choir", "mayor"]), choose(["sails", "sings"]), "."] for _ in range(40)]
    (tmp_path / "text").write_text("\n\n".join(" ".join(words[:3]) + "." for words in sentences))
    (tmp_path / "ends").write_text("\n\n".join(["001" + "000001" * 2 + "2"] * 40))
    (tmp_path / "mwt").write_text("[]")
    (tmp_path / "tagged.conllu").write_text(
        "".join(
            f"{number}\t{word}\t_\t{tag}\t{tag}\t_\t{number - 1}\tdep\t_\t_\n" + "\n" * (word == ".")
            for words in sentences
            for number, word, tag in zip((1, 2, 3, 4), words, ("DET", "NOUN", "VERB", "PUNCT"), strict=True)
        )
    )
    common = f"--lang en --shorthand en_test --save_name tiny.pt --hidden_dim 16 --dropout 0 --save_dir {tmp_path}/en"
    tokenizer.main(
        f"{common}/tokenize --txt_file {tmp_path}/text --label_file {tmp_path}/ends --dev_txt_file {tmp_path}/text "
        f"--dev_label_file {tmp_path}/ends --mwt_json_file {tmp_path}/mwt --steps 30 --lr0 0.05 --batch_size 8 "
        "--max_seqlen 20 --unit_dropout 0".split()
    )
    tagger.main(
        f"{common}/pos --train_file {tmp_path}/tagged.conllu --eval_file {tmp_path}/tagged.conllu --max_steps 20 "
        "--eval_interval 20 --lr 0.05 --no_char --no_pretrain --word_dropout 0 --num_layers 1 "
        "--deep_biaff_hidden_dim 16 --composite_deep_biaff_hidden_dim 4".split()
    )
    processors = {"tokenize": "tiny", "pos": "tiny"}
    english = {"lang_name": "English", "packages": {"default": processors}} | {
        name: {"tiny": {}} for name in processors
    }
    (tmp_path / "resources.json").write_text(json.dumps({"en": english}))
    return tmp_path


def test_stanza_tokenizes_and_tags(stanza_directory):
    from incong_en.stanza import UNIVERSAL_TAGS

    tokenize, features = create_analyzers("en", "stanza", **{"stanza.model": stanza_directory})
    tokens = tokenize(["the choir sails.", "", "the mayor sings."])
    assert tokens == [["the", "choir", "sails", "."], [], ["the", "mayor", "sings", "."]]
    first, empty, long = features([tokens[0], [], tokens[2] * 150])
    assert decode_tags(first, UNIVERSAL_TAGS.split()) == ["DET", "NOUN", "VERB", "PUNCT"]
    assert (empty.shape, long.shape) == ((0, 17), (600, 17))
    assert tokenize([]) == []
    with pytest.raises(IncongError, match=r"stanza\.model=DIR"):
        create_analyzers("en", "stanza", **{"stanza.model": stanza_directory / "missing"})


def test_legacy_checkpoint_conversion_preserves_tensors_and_executes_no_code(tmp_path):
    from incong_en.torch_checkpoints import convert_legacy_checkpoint

    weights = torch.arange(6.0).reshape(2, 3)
    state = {"weights": weights, "view": weights[1], "steps": torch.arange(5), "half": weights.half(), "none": None}
    torch.save(state, tmp_path / "legacy.pt", _use_new_zipfile_serialization=False)
    torch.testing.assert_close(torch.load(convert_legacy_checkpoint(tmp_path / "legacy.pt"), weights_only=True), state)
    torch.save({"function": random.seed}, tmp_path / "code.pt", _use_new_zipfile_serialization=False)
    with pytest.raises(pickle.UnpicklingError):
        torch.load(convert_legacy_checkpoint(tmp_path / "code.pt"), weights_only=True)


def test_bnlp_tokenizes_and_tags(tmp_path, capsys):
    import sklearn_crfsuite as crfsuite

    tokenize = create_tokenizer(Settings("bn", tokenizer="bnlp"))
    assert capsys.readouterr() == ("", "")
    assert tokenize(["নদীর পানি বাড়ে।তিনি গেলেন৷"]) == [["নদীর", "পানি", "বাড়ে", "।", "তিনি", "গেলেন", "।"]]

    from bnlp import BengaliPOS
    from bnlp.utils.utils import transform_to_dataset

    tagged = [[("নদীর", "NC"), ("পানি", "NC"), ("কমে", "VM"), ("।", "PU")], [("তিনি", "PPR"), ("গেলেন", "VM")]]
    path = tmp_path / "bn_pos.pkl"
    path.write_bytes(pickle.dumps(crfsuite.CRF(max_iterations=20).fit(*transform_to_dataset(tagged))))
    tokenize, features = create_analyzers("bn", "bnlp", **{"bnlp.model": str(path)})
    text = "তিনি গেলেন। পানি কমে।"
    expected = [tag for _, tag in BengaliPOS(str(path)).tag(text)]
    assert decode_tags(features(tokenize([text]))[0], ["NC", "PPR", "PU", "VM"]) == expected
    assert len(set(expected)) > 2


def test_bnlp_never_executes_a_pickle(tmp_path):
    (tmp_path / "bn_pos.pkl").write_bytes(f"cos\nmkdir\n(V{tmp_path / 'ran'}\ntR.".encode())
    with pytest.raises(IncongError, match="holds no CRFsuite model"):
        create_analyzers("bn", "bnlp", **{"bnlp.model": str(tmp_path / "bn_pos.pkl")})
    assert not (tmp_path / "ran").exists()


def save_lookup_model(directory, labels):
    """Save a BERT with no layers that maps each character in `labels` to its label, and others to the first label."""
    from transformers import BertConfig, BertForTokenClassification, BertTokenizerFast

    names = list(dict.fromkeys(labels.values()))
    vocabulary = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *labels]
    sizes = {"hidden_size": 4, "num_hidden_layers": 0, "num_attention_heads": 1, "max_position_embeddings": 16}
    model = BertForTokenClassification(BertConfig(vocab_size=len(vocabulary), id2label=dict(enumerate(names)), **sizes))
    with torch.no_grad():
        model.bert.embeddings.word_embeddings.weight[:] = torch.eye(4)[[0] * 5 + [*map(names.index, labels.values())]]
        model.classifier.weight[:] = torch.eye(4)[: len(names)]
    model.save_pretrained(directory)
    BertTokenizerFast(vocab={token: number for number, token in enumerate(vocabulary)}).save_pretrained(directory)


def test_ckip_tokenizes_and_tags(tmp_path):
    from incong_zh.tagging import GROUPS

    save_lookup_model(tmp_path / "ws", {"市": "B", "況": "I", **dict.fromkeys("ORlash", "I")})
    save_lookup_model(tmp_path / "pos", {"N": "FW", "市": "Na", "熱": "Dfa", "。": "PERIODCATEGORY"})
    tokenize, features = create_analyzers("zh", "ckip", **{"ckip.model": str(tmp_path)})
    tokens = tokenize(["NOR Flash 市況熱。", " ", "市況" * 40])
    assert tokens == [["NOR", "Flash", "市況", "熱", "。"], [], ["市況"] * 40]
    first, _, long = features(tokens)
    assert decode_tags(first, GROUPS) == ["OTHER", "OTHER", "N", "D", "PUNCT"]
    assert decode_tags(long, GROUPS) == ["N"] * 40


def test_default_chinese_tagger_returns_one_tag_per_token():
    tokenize, features = create_analyzers("zh", None)
    (tokens,) = tokenize(["NOR Flash 市況熱"])
    np.testing.assert_array_equal(features([tokens])[0].sum(axis=1), np.ones(len(tokens)))


def test_tokenizer_of_another_language_raises_error_listing_known_names():
    with pytest.raises(IncongError, match="Known: ckip, jieba"):
        create_analyzers("zh", "stanza")
