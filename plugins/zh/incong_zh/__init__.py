"""Chinese for incong."""

from pathlib import Path

from incong.plugins.hooks import hookimpl
from incong.plugins.lazy import lazy
from incong.plugins.specs import BundledModel, EmbeddingSpec, Preset, TokenFeatureSpec, TokenizerSpec, bundled_models
from incong.text.language import Language
from incong_zh.language import Chinese


@hookimpl
def register_languages() -> list[Language]:
    return [Chinese()]


@hookimpl
def register_models() -> list[BundledModel]:
    return bundled_models(Path(__file__).parent / "models", "zh")


@hookimpl
def register_tokenizers() -> list[TokenizerSpec]:
    return [
        TokenizerSpec("jieba", "zh", lazy("incong_zh.tagging:create_jieba_tokenizer"), {"tokens.whitespace": False}),
        TokenizerSpec("ckip", "zh", lazy("incong_zh.ckip:create_tokenizer"), {"ckip.model": "bert-base"}),
    ]


@hookimpl
def register_token_features() -> list[TokenFeatureSpec]:
    return [
        TokenFeatureSpec("pos", "zh", lazy("incong_zh.tagging:create_pos"), {"ckip.model": "bert-base"}),
        TokenFeatureSpec("sentiment", "zh", lazy("incong_zh.sentiment:Sentiment"), {"sentiment.lexicon": ""}),
    ]


@hookimpl
def register_embeddings() -> list[EmbeddingSpec]:
    fetch = lazy(
        "incong.features.embedding_files:download_hub_file",
        "Word2vec/wikipedia2vec_zhwiki_20180420_300d",
        "zhwiki_20180420_300d.txt",
    )
    return [EmbeddingSpec("chinese-word2vec", "zh", fetch)]


@hookimpl
def register_presets() -> list[Preset]:
    settings = {
        "tokenizer": "ckip",
        "tokens.whitespace": True,
        "features": "pos,sentiment",
        "dimensions": 400,
        "kernels": [2, 3, 4],
        "filters": 2,
        "dropout": 0.0,
        "tune_vectors": False,
        "epochs": 10,
    }
    return [Preset("content-farm", "cnn", "style", "zh", settings, "The headline classifier of Chen et al. (2022).")]
