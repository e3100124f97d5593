import sys
from pathlib import Path
from types import ModuleType

import numpy as np
import pytest

import incong_baselines
import incong_bn
import incong_en
import incong_zh
from incong.plugins.conformance import Conformance
from incong.plugins.hooks import hookimpl
from incong.plugins.specs import Architecture, TokenFeatureSpec, VerifierSpec
from incong.text.language import Language


class TestEnglish(Conformance):
    plugin = incong_en
    sample = "The council voted on Tuesday to build a sea wall. Dr. Vale said that the café would reopen in 3.5 weeks."
    needs_download = ("stanza", "pos")


class TestBangla(Conformance):
    plugin = incong_bn
    sample = "নদীর পানি বেড়ে বারোটি গ্রাম প্লাবিত হয়েছে। ড. রহমান বাঁধ মেরামতে ৩.৫ কোটি টাকা দিলেন।"
    needs_download = ("pos",)


class TestChinese(Conformance):
    plugin = incong_zh
    sample = "青嵐市首條輕軌週六正式通車。市交通局表示，首日載客8萬人次，比原先預估多出兩成。"
    needs_download = ("ckip", "sentiment")


class TestBaselines(Conformance):
    plugin = incong_baselines


class MinimalLanguage(Language):
    code, name, scripts = "xx", "MinimalLanguage", ("Devanagari",)


class VowelSignSplittingLanguage(MinimalLanguage):
    def words(self, piece):
        return list(self.normalize(piece))


class SentenceDroppingLanguage(MinimalLanguage):
    def chunk(self, sentences):
        return super().chunk(sentences[:-1])


class OverconfidentLanguage(MinimalLanguage):
    def confidence(self, sample):
        return 1.0


class ExtraRowFeature:
    width = 2

    def __call__(self, texts):
        return [np.zeros((len(tokens) + 1, 2), np.float32) for tokens in texts]


def create_suite(hook, component):
    suite = Conformance()
    suite.plugin, suite.sample = ModuleType("faulty"), "नदी का पानी बढ़ा। गाँव डूब गया।"
    setattr(suite.plugin, hook, hookimpl(lambda: [component]))
    return suite


@pytest.mark.parametrize(
    ("hook", "component", "test", "expected_message"),
    [
        ("languages", VowelSignSplittingLanguage(), "tokens_are_whole_words", "split at a vowel sign"),
        ("languages", SentenceDroppingLanguage(), "sentences_and_chunks_keep_all_the_text", "lost or moved"),
        ("languages", OverconfidentLanguage(), "other_languages_are_not_misdetected", "is detected as"),
        ("token_features", TokenFeatureSpec("f", "en", lambda _: ExtraRowFeature()), "token_features_return_a_row_for_each_token", "f gave"),
        ("architectures", Architecture("a", "style", "incong.models.estimator:Estimator"), "architectures_and_presets_resolve", "lacks"),
        ("verifiers", VerifierSpec("v", "en", Path(__file__).parent), "verifier_directories_exist", "no verifier.json"),
    ],
)  # fmt: skip
def test_suite_rejects_invalid_component(hook, component, test, expected_message):
    with pytest.raises(AssertionError, match=expected_message):
        getattr(create_suite(f"register_{hook}", component), f"test_{test}")()


def test_suite_rejects_plugin_that_prints(tmp_path, monkeypatch):
    Path(tmp_path, "faulty.py").write_text("print('loading')")
    monkeypatch.setattr(sys, "path", [str(tmp_path), *sys.path])
    with pytest.raises(AssertionError, match="loading"):
        create_suite(
            "register_languages", MinimalLanguage()
        ).test_start_up_imports_no_heavy_library_and_prints_nothing()
