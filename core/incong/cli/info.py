import json
from dataclasses import asdict
from typing import Any

import click


@click.command()
@click.argument("model")
@click.option("--json", "as_json", is_flag=True, help="Print the metadata as JSON.")
def info(model: str, as_json: bool) -> None:
    """Describe a model: its settings, training data and metrics."""
    from incong.models.storage import find_model, read_metadata

    directory = find_model(model)
    metadata = asdict(read_metadata(directory)) | {"bytes": sum(file.stat().st_size for file in directory.rglob("*"))}
    click.echo(json.dumps(metadata, indent=1, ensure_ascii=False) if as_json else "\n".join(_format_outline(metadata)))


def _format_outline(values: dict[str, Any], indent: str = "") -> list[str]:
    lines = []
    for name, value in values.items():
        label = indent + json.dumps(name, ensure_ascii=False)[1:-1]
        if isinstance(value, dict) and value:
            lines += [f"{label}:", *_format_outline(value, indent + "  ")]
        elif value not in (None, [], {}):
            lines.append(f"{label}: {json.dumps(value, ensure_ascii=False).strip(chr(34))}")
    return lines
