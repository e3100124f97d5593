import click

from incong.extras import PATCHED_LIBRARIES


@click.command()
@click.argument("libraries", nargs=-1, required=True, type=click.Choice(PATCHED_LIBRARIES))
def install(libraries: tuple[str, ...]) -> None:
    """Install DGL or gensim, which have no wheel for this Python.

    Downloads hash-pinned archives with pip. Building gensim takes a minute and needs a C++ compiler.
    """
    from incong.jobs.install import install_library

    for name in libraries:
        install_library(name)
