from dataclasses import replace
from typing import Any

import click

from incong.cli.scoring import add_scoring_options, run_scoring_job
from incong.readers.schema import ReadOptions


@click.command()
@add_scoring_options
@click.option("--post", metavar="TEXT|FILE", help="The post, or a file of posts, for rows without one.")
@click.option("--authors", is_flag=True, help="Include commenters' names in the output.")
@click.option("--threshold", type=click.FloatRange(0, 1), help="Lowest flagged score.  [default: the model's]")
def comments(
    inputs: tuple[str, ...],
    lang: str | None,
    model: str | None,
    post: str | None,
    authors: bool,
    threshold: float | None,
    read: ReadOptions,
    **job: Any,
) -> None:
    """Find spam and the comments that are not about their post.

    INPUTS are tables, JSON Lines, or exports from the YouTube Data API, yt-dlp, youtube-comment-downloader, Takeout,
    the Facebook Graph API, facebook-scraper or Facepager.
    """
    if not inputs:
        raise click.UsageError("Give INPUTS: files, directories, or - for standard input.")
    from incong.tasks.comments.scorer import CommentScorer

    scorer = CommentScorer(model, lang=lang, threshold=threshold, post=post, read=read)
    run_scoring_job(scorer, inputs, read=replace(read, keep=(*read.keep, "author")) if authors else read, **job)
