"""Rewrites error messages for the page, which has controls where the command line has flags."""

import re

from incong.results import Failure

_FLAG = re.compile(r"(?<![\w'-])--(?P<name>[a-z][a-z-]+)(?: (?P<field>\w+)=NAME)?")
_CONTROLS_BY_FLAG = {
    "column": ("columns", "the Columns menus"),
    "encoding": ("encoding", "the Encoding menu"),
    "lang": ("lang", "the Language menu"),
    "post": ("headline", "the form's post fields"),
}
_PHRASE_REPLACEMENTS = {
    "`lang`, --lang or --model": "its `lang` column or --lang",
    " (cp1252, gb18030, big5, utf-16-le)": "",
    "Give its text, or a file of posts, with --post": "Enter the post's title or text in --post",
}
_TRAINING_ADVICE = re.compile(r" Train one with `incong train.*")
_CONTROLS_BY_CODE = {"empty_headline": "headline", "empty_body": "body", "no_post": "headline", "bad_file": "file"}


def rewrite_message(message: str) -> tuple[str, str | None]:
    """Return `message` with each flag replaced by the page's control, and the id of the first such control."""
    message = _TRAINING_ADVICE.sub(" The form lists the languages of each question.", message)
    for phrase, replacement in _PHRASE_REPLACEMENTS.items():
        message = message.replace(phrase, replacement)
    control_ids = []

    def replace_flag(match: re.Match[str]) -> str:
        if match["name"] not in _CONTROLS_BY_FLAG:
            return f"the command line's {match[0]}"
        control_id, description = _CONTROLS_BY_FLAG[match["name"]]
        control_ids.append(f"{match['field']}_column" if match["field"] else control_id)
        return description

    return _FLAG.sub(replace_flag, message), next(iter(control_ids), None)


def describe_error(message: str, code: str) -> dict[str, str]:
    """Return the JSON object for an error on the page: `error`, `code`, and the `control` that fixes it, if any."""
    message, control_id = rewrite_message(message)
    control_id = control_id or _CONTROLS_BY_CODE.get(code)
    return {"error": message, "code": code} | ({"control": control_id} if control_id else {})


def find_common_failure(failures: list[Failure]) -> Failure | None:
    """Return the first of `failures` if one error can stand for all: it is alone, or one control fixes them all."""
    control_ids = {describe_error(failure.error, failure.code).get("control") for failure in failures}
    return failures[0] if len(failures) == 1 or (len(control_ids) == 1 and None not in control_ids) else None
