import importlib
import sys
import tomllib

import pytest

from incong.plugins.registry import collect_components


@pytest.fixture
def scaffold(cli, tmp_path, monkeypatch):
    """A function that writes a plugin for `pt-br` and returns its language and its test module."""

    def write_plugin(*options):
        assert cli("plugins", "new", "PT_BR", "-o", tmp_path, *options).exit_code == 0
        monkeypatch.setattr(sys, "path", [str(tmp_path), str(tmp_path / "tests"), *sys.path])
        return collect_components(importlib.import_module("incong_pt_br"))[0], importlib.import_module("test_language")

    yield write_plugin
    for name in ("incong_pt_br", "incong_pt_br.language", "test_language"):
        sys.modules.pop(name, None)


@pytest.mark.parametrize("script", ["devanagari", "Latin", "Cyrillic", "Arabic", "Tamil", "Hangul", "Bengali"])
def test_generated_plugin_passes_its_tests_in_any_script(scaffold, tmp_path, script):
    language, tests = scaffold("--script", script, "--name", "Português (Brasil)")
    assert (language.code, language.scripts) == ("pt-br", (script.title(),))
    assert tomllib.loads((tmp_path / "pyproject.toml").read_text("utf-8"))["project"]["name"] == "incong-plugin-pt-br"
    suite = tests.TestConformance()
    for name in dir(suite):
        if name.startswith("test_") and "start_up" not in name:
            getattr(suite, name)()
    tests.test_text_splits_into_sentences()
    tests.test_word_is_one_token()


def test_unmodified_plugin_tokenizes_devanagari(scaffold):
    language, _ = scaffold()
    assert language.tokens("नदी का पानी बढ़ने से गाँव डूबे।") == ["नदी", "का", "पानी", "बढ़ने", "से", "गाँव", "डूबे", "।"]
    assert language.sentences("पुल ३.५ किलोमीटर लंबा है।काम पूरा हुआ।") == ["पुल ३.५ किलोमीटर लंबा है।", "काम पूरा हुआ।"]


@pytest.mark.parametrize(("script", "expected"), [("Devanagari", True), ("Latin", False), (None, False)])
def test_untrained_plugin_detects_only_a_unique_script(scaffold, script, expected):
    language, tests = scaffold(*(["--script", script] if script else []))
    assert (language.confidence(tests.SENTENCES[0]) > 0.25) == expected


@pytest.mark.parametrize(
    ("arguments", "expected_message"),
    [
        (["../up"], "not a language code"),
        (["en"], "already has"),
        (["xx", "--script", "Klingon"], "not a Unicode script"),
        (["xx", "--name", 'a"b'], "printable characters"),
    ],
)
def test_invalid_arguments_write_no_files(cli, tmp_path, arguments, expected_message):
    result = cli("plugins", "new", *arguments, "-o", tmp_path / "new")
    assert (result.exit_code, expected_message in result.stderr, list(tmp_path.iterdir())) == (2, True, [])


def test_non_empty_output_directory_is_not_modified(cli, tmp_path):
    (tmp_path / "README.md").write_text("mine")
    assert cli("plugins", "new", "xx", "-o", tmp_path).exit_code == 2
    assert [(file.name, file.read_text()) for file in tmp_path.iterdir()] == [("README.md", "mine")]
