"""The `incong plugins` commands."""

import json
import shlex
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

if TYPE_CHECKING:
    from incong.plugins.registry import Plugin


@click.group(invoke_without_command=True)
@click.option("--json", "as_json", is_flag=True, help="Print the list as JSON.")
@click.pass_context
def plugins(ctx: click.Context, as_json: bool) -> None:
    """List the plugins and their components, or generate a new plugin."""
    if ctx.invoked_subcommand:
        return
    from incong.plugins.registry import get_registry

    descriptions = [_describe_plugin(plugin) for plugin in get_registry().plugins]
    if as_json:
        click.echo(json.dumps(descriptions, indent=1, ensure_ascii=False))
    else:
        click.echo("\n\n".join("\n".join(_format_plugin_lines(plugin)) for plugin in descriptions))


@plugins.command("new")
@click.argument("code")
@click.option("-o", "--output", metavar="DIR", type=click.Path(path_type=Path), help="[default: incong-plugin-CODE]")
@click.option("--name", help="The language's name, such as Hindi.")
@click.option("--script", help="Its Unicode script, such as Devanagari. Without it, text in any script is accepted.")
def create_plugin(code: str, output: Path | None, name: str | None, script: str | None) -> None:
    """Write an installable plugin for the language CODE.

    It works without changes for a language that puts spaces between words.
    """
    from incong.plugins.scaffold import write_plugin

    directory = write_plugin(code, output, name=name, script=script)
    model_directory = next(directory.glob("incong_*")) / "models" / "incongruence"
    click.echo(
        f"Wrote {directory}. Install it, then train on 500 or more unlabelled articles:\n\n"
        f"  pip install --editable {shlex.quote(str(directory.resolve()))}\n"
        f"  incong train --lang {code} corpus.jsonl -o {shlex.quote(str(model_directory))} --name {code}\n"
        f"  incong check articles.csv"
    )


def _describe_plugin(plugin: Plugin) -> dict[str, Any]:
    from incong.plugins.registry import COMPONENT_TYPES

    components = {
        hook.removeprefix("register_"): [
            _describe_component(component) for component in plugin.components if isinstance(component, kind)
        ]
        for hook, kind in COMPONENT_TYPES.items()
    }
    return {"name": plugin.name, "distribution": plugin.distribution, "error": plugin.error, **components}


def _describe_component(component: object) -> dict[str, Any]:
    names = ("code", "name", "scripts", "task", "lang", "architecture", "summary")
    return {name: getattr(component, name) for name in names if getattr(component, name, None)}


def _format_plugin_lines(plugin: dict[str, Any]) -> list[str]:
    lines = [f"{click.style(plugin['name'], bold=True)} (from {plugin['distribution']})"]
    if plugin["error"]:
        return [*lines, f"  {click.style('broken', fg='red')}, and skipped: {plugin['error']}"]
    for kind, components in plugin.items():
        if not isinstance(components, list) or not components:
            continue
        if kind == "languages":
            entries = [
                f"{component['code']}: {component.get('name', '')} ({', '.join(component['scripts'])})"
                for component in components
            ]
        elif kind in ("architectures", "presets"):
            entries = [
                f"{component['name']} ({component['task']}) {component.get('summary', '')}".rstrip()
                for component in components
            ]
        else:
            entries = [", ".join(component["name"] for component in components)]
        labels = [kind.replace("_", " "), *[""] * (len(entries) - 1)]
        lines += [f"  {label:<16}{entry}" for label, entry in zip(labels, entries, strict=True)]
    return lines
