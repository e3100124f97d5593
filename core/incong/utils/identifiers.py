"""Normalisation of row, post and comment identifiers."""


def normalize_id(value: object) -> str | None:
    """Return the identifier `value` as text, or None if it is missing or blank.

    Spreadsheets and data frames store integer identifiers as floats, so `12.0` becomes `12`.
    """
    if value is None or value != value:
        return None
    text = str(value).strip()
    integer_part = text.removesuffix(".0")
    return (integer_part if integer_part.lstrip("-").isdigit() else text) or None
