"""The core's own architectures, registered as any plugin's are."""

from incong.models import comments, ghde, match, stance, style, verifier
from incong.plugins.hooks import hookimpl
from incong.plugins.specs import Architecture


@hookimpl
def register_architectures() -> list[Architecture]:
    return [
        architecture
        for package in (match, ghde, verifier, style, stance, comments)
        for architecture in package.ARCHITECTURES
    ]
