"""Keep text from running as a formula when a CSV download is opened in a spreadsheet."""

import polars as pl

_FORMULA = r"^'*[=+\-@\t\r]"
_PLAIN_NUMBER = r"^[+-]?([0-9]+\.?[0-9]*|\.[0-9]+)([eE][+-]?[0-9]+)?$"


def guard(text: pl.Expr) -> pl.Expr:
    """Put one apostrophe before each cell that could start a formula."""
    return pl.when(~_is_risky(text)).then(text).otherwise("'" + text)


def unguard(text: pl.Expr) -> pl.Expr:
    """The exact inverse of `guard`."""
    bare = text.str.strip_prefix("'")
    return pl.when(_is_risky(bare)).then(bare).otherwise(text)


def _is_risky(text: pl.Expr) -> pl.Expr:
    return text.str.contains(_FORMULA) & ~text.str.contains(_PLAIN_NUMBER)
