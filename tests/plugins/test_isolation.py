import ast
import json
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

import incong

EXAMPLES = Path(__file__).parents[2] / "examples" / "articles.jsonl"
HEADER = "from incong.plugins.hooks import hookimpl\nfrom incong.text.language import Language\n"
BROKEN_PLUGINS = {
    "missing": ("import no_such_library", "no_such_library"),
    "syntax": ("def (", "SyntaxError"),
    "exits": ("raise SystemExit('bye')", "bye"),
    "raises": (f"{HEADER}@hookimpl\ndef register_languages(): 1 / 0", "ZeroDivisionError"),
    "misnamed": (f"{HEADER}@hookimpl\ndef register_langauges(): return []", "register_langauges"),
    "mistyped": (f"{HEADER}@hookimpl\ndef register_languages(): return ['xx']", "must return Language"),
    "unnamed": (f"{HEADER}@hookimpl\ndef register_languages(): return [Language()]", "needs a code"),
}


@pytest.fixture
def broken_plugin_environment(tmp_path):
    (info := tmp_path / "incong_plugin_bad-1.dist-info").mkdir()
    (info / "METADATA").write_text("Metadata-Version: 2.1\nName: incong-plugin-bad\nVersion: 1\n")
    (info / "entry_points.txt").write_text("[incong]\n" + "".join(f"{name} = bad_{name}\n" for name in BROKEN_PLUGINS))
    for name, (source, _) in BROKEN_PLUGINS.items():
        (tmp_path / f"bad_{name}.py").write_text(source)
    return os.environ | {"PYTHONPATH": os.pathsep.join([str(tmp_path), *sys.path])}


def test_core_imports_no_plugin():
    """Covers nested import statements and the module names in strings that `lazy` accepts."""
    module_names = set()
    for file in Path(incong.__file__).parent.rglob("*.py"):
        for node in ast.walk(ast.parse(file.read_bytes())):
            match node:
                case ast.alias(name=name) | ast.ImportFrom(module=str(name)) | ast.Constant(value=str(name)):
                    module_names.add(re.split("[.:]", name)[0])
    assert {"incong", "pluggy"} <= module_names
    assert not module_names & {"incong_en", "incong_bn", "incong_zh", "incong_baselines"}


@pytest.mark.parametrize(
    ("arguments", "forbidden_modules"),
    [(["--help"], {"torch", "numpy", "fastapi", "incong_en"}), (["plugins"], {"torch", "sklearn", "gensim"})],
)
def test_lightweight_commands_import_no_heavy_library(arguments, forbidden_modules):
    command = [sys.executable, "-X", "importtime", "-m", "incong", *arguments]
    process = subprocess.run(command, capture_output=True, text=True, check=True)
    imported = set(re.findall(r"\| +(\w+)", process.stderr))
    assert "click" in imported
    assert not imported & forbidden_modules


def test_plugins_are_listed(cli):
    plugins = {plugin["name"]: plugin for plugin in json.loads(cli("plugins", "--json").stdout)}
    assert [plugins[code]["languages"][0]["code"] for code in ("en", "bn", "zh")] == ["en", "bn", "zh"]
    assert not any(plugin["error"] for plugin in plugins.values())
    assert "bghde" in [preset["name"] for preset in plugins["bn"]["presets"]]
    assert "bn: Bangla (Bengali)" in cli("plugins").stdout


def test_broken_plugins_are_listed_with_their_errors(spawn, broken_plugin_environment):
    plugins = {
        plugin["name"]: plugin
        for plugin in json.loads(spawn("plugins", "--json", env=broken_plugin_environment).stdout)
    }
    for name, (_, reason) in BROKEN_PLUGINS.items():
        assert reason in plugins[name]["error"]
        assert plugins[name]["languages"] == []


def test_check_succeeds_with_broken_plugins_installed(spawn, broken_plugin_environment):
    process = spawn("check", EXAMPLES, "--fast", "--format", "jsonl", env=broken_plugin_environment)
    assert process.returncode == 0, process.stderr
    assert {json.loads(line)["lang"] for line in process.stdout.splitlines()} == {"en", "bn", "zh"}
    assert all(f"{name!r} is broken" in process.stderr for name in BROKEN_PLUGINS)
    assert "Traceback" not in process.stderr
