"""The tests that every plugin should pass. Subclass `Conformance` in a file that pytest collects:

class TestConformance(Conformance):
    plugin = incong_xx
    sample = "A few sentences of news in the language."
"""

import os
import pkgutil
import subprocess
import sys
import unicodedata
from collections import Counter
from collections.abc import Iterable
from types import ModuleType
from typing import Any, ClassVar

from incong.models.estimator import Estimator
from incong.models.storage import find_architecture, load_model
from incong.plugins import specs
from incong.plugins.registry import collect_components, get_registry
from incong.tasks import TASK_NAMES
from incong.text.boilerplate import is_boilerplate
from incong.text.language import Language, has_letters

_EDGE_CASE_TEXTS = ("", " ", "…", "\u200b", "\0", "😀", "\u0301", "1", "...!?", "a" * 5000, "<b>=1+1</b>\x1b[0m")
_START_UP_SCRIPT = """
import importlib, sys
from incong.plugins.registry import collect_components
collect_components(importlib.import_module(sys.argv[1]))
print(*{"torch", "sklearn", "transformers", "gensim"} & set(sys.modules), end="")
"""


def _extract_letters(texts: Iterable[str]) -> str:
    return "".join(character for text in texts for character in text if unicodedata.category(character)[0] in "LM")


class Conformance:
    """Tests for the components of `plugin`."""

    plugin: ClassVar[ModuleType]
    sample: ClassVar[str] = ""
    """Two or more ordinary sentences in the plugin's language."""
    needs_download: ClassVar[tuple[str, ...]] = ()
    """Tokenisers and token features to skip, by name, because they need files that are not in the package."""

    def get_components[Component](self, component_type: type[Component]) -> list[Component]:
        return [component for component in collect_components(self.plugin) if isinstance(component, component_type)]

    def get_language(self, code: str) -> Language:
        languages = {language.code: language for language in self.get_components(Language)}
        return languages.get(code) or get_registry().get_language(code)

    def test_components_are_valid_and_unique(self) -> None:
        components: list[Any] = self.get_components(object)
        assert components, "The plugin registers no components. Are its functions marked with @hookimpl?"
        keys = Counter(
            (type(component), component.name, getattr(component, "lang", ""), getattr(component, "task", ""))
            for component in components
        )
        assert max(keys.values()) == 1, f"Registered twice: {keys.most_common(1)[0][0]}"
        assert {component.task for component in components if hasattr(component, "task")} <= set(TASK_NAMES), (
            "A task is unknown."
        )

    def test_start_up_imports_no_heavy_library_and_prints_nothing(self) -> None:
        process = subprocess.run(
            [sys.executable, "-c", _START_UP_SCRIPT, self.plugin.__name__],
            env=os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)},
            capture_output=True,
            text=True,
        )
        assert (process.returncode, process.stdout) == (0, ""), (
            f"Start-up imported or printed: {process.stdout} {process.stderr}"
        )

    def test_equivalent_spellings_give_the_same_tokens(self) -> None:
        for language in self.get_components(Language):
            normalized = language.normalize(self.sample)
            assert language.normalize(normalized) == normalized, "Normalising twice changes the text."
            for variant in (unicodedata.normalize("NFD", self.sample), f"\ufeff{self.sample}\u200b"):
                assert language.tokens(variant) == language.tokens(self.sample), f"{variant!r} gives other tokens."

    def test_tokens_are_whole_words(self) -> None:
        for language in self.get_components(Language):
            tokens = language.tokens(self.sample)
            assert _extract_letters(tokens) == _extract_letters([language.normalize(self.sample)]), (
                "Letters or vowel signs were lost."
            )
            for word in filter(_extract_letters, tokens):
                assert unicodedata.category(word[0])[0] != "M", f"{word!r} was split at a vowel sign."
                assert word[-1] not in f".!?{language.full_stops}", f"{word!r} contains a full stop."
                stem = language.stem(word.lower())
                assert stem and all(language.subwords(stem)), f"{word!r} has an empty stem or subword."

    def test_sentences_and_chunks_keep_all_the_text(self) -> None:
        chunkers: list[tuple[Language, Any]] = [
            (language, language.chunk) for language in self.get_components(Language)
        ]
        chunkers += [(self.get_language(spec.lang), spec.chunk) for spec in self.get_components(specs.ChunkerSpec)]
        for language, chunk in chunkers:
            sentences = language.sentences(self.sample)
            assert len(sentences) > 1, "The sample should split into two sentences or more."
            assert "".join("".join(sentences).split()) == "".join(self.sample.split()), "Splitting changed the text."
            paragraphs = chunk(sentences * 40)
            assert len(paragraphs) > 1, "A long body stays one paragraph."
            assert _extract_letters(paragraphs) == _extract_letters(sentences * 40), "Chunking lost or moved text."

    def test_digits_of_any_script_are_numbers(self) -> None:
        for language in self.get_components(Language):
            for digits in ("47", "४७", "４７"):
                values = [number.value for number in language.find_numbers(language.normalize(f"({digits})"))]
                assert values == [47], f"{digits} was read as {values}."

    def test_edge_case_text_raises_no_error(self) -> None:
        for language in self.get_components(Language):
            for text in _EDGE_CASE_TEXTS:
                language.chunk(language.sentences(text))
                language.find_numbers(language.normalize(text))
                for token in language.tokens(text):
                    language.subwords(language.stem(token.lower()))
                    language.is_name(token)
                assert 0 <= language.confidence(text) <= 1, f"The confidence in {text[:20]!r} is out of range."

    def test_sample_is_in_script_and_not_boilerplate(self) -> None:
        for language in self.get_components(Language):
            assert language.script_share(self.sample) > 0.5, f"The sample is not in {language.scripts}."
            for sentence in language.sentences(self.sample):
                assert not is_boilerplate(sentence, language, at_edge=True), (
                    f"The cues classify {sentence!r} as boilerplate."
                )

    def test_other_languages_are_not_misdetected(self) -> None:
        for language in self.get_components(Language):
            for other in get_registry().languages.values():
                text = " ".join(filter(has_letters, sorted(other.stopwords)))
                if text and other.code != language.code:
                    confidence = language.confidence(text)
                    assert not confidence or confidence < other.confidence(text), (
                        f"Text in {other.name} is detected as {language.name}."
                    )

    def test_tokenizers_return_tokens_for_each_text(self) -> None:
        for spec in self.get_components(specs.TokenizerSpec):
            if spec.name not in self.needs_download:
                first, empty, last = spec.create({})([self.sample, "", self.sample])
                assert first and first == last and not empty, (
                    f"{spec.name} does not return the tokens of each text in order."
                )

    def test_token_features_return_a_row_for_each_token(self) -> None:
        for spec in self.get_components(specs.TokenFeatureSpec):
            if spec.name not in self.needs_download:
                feature, tokens = spec.create({}), self.get_language(spec.lang).tokens(self.sample)
                actual = [(rows.shape, rows.dtype.name) for rows in feature([tokens, []])]
                expected = [((len(tokens), feature.width), "float32"), ((0, feature.width), "float32")]
                assert actual == expected, f"{spec.name} gave {actual}, not {expected}."

    def test_architectures_and_presets_resolve(self) -> None:
        architectures = self.get_components(specs.Architecture)
        for architecture in architectures:
            estimator = pkgutil.resolve_name(architecture.estimator)
            assert issubclass(estimator, Estimator), f"{architecture.estimator} is not an Estimator."
            missing = sorted(estimator.__abstractmethods__)
            assert not missing, f"{estimator.__name__} lacks {missing}."
        for preset in self.get_components(specs.Preset):
            if preset.architecture not in {architecture.name for architecture in architectures}:
                find_architecture(preset.architecture, preset.task)

    def test_bundled_models_load(self) -> None:
        for bundled in self.get_components(specs.BundledModel):
            metadata = load_model(bundled.folder, "cpu").metadata
            assert (metadata.task, metadata.lang) == (bundled.task, bundled.lang), (
                f"{bundled.name} has another task or language."
            )
            pickles = {".pkl", ".pickle", ".pt", ".pth", ".joblib"} & {file.suffix for file in bundled.folder.iterdir()}
            assert not pickles, f"{bundled.name} contains pickles, which run code when loaded."

    def test_verifier_directories_exist(self) -> None:
        for spec in self.get_components(specs.VerifierSpec):
            assert (spec.directory / "verifier.json").is_file(), f"{spec.directory} contains no verifier.json."
