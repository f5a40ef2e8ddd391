"""Requests, summaries, errors and audit entries, which are JSON of no fixed shape."""

import re
from collections.abc import Callable, Mapping
from typing import TypeVar

from oddnodes.core.erasure.stand_ins import StandIns

Record = TypeVar("Record")
Rule = Callable[[str], str]

_ID_FIELDS = (
    "node",
    "nodes",
    "source",
    "target",
    "unknown",
    "top_ids",
    "counterparty",
    "counterparties",
)
_CAPTIONS = ("file", "files", "sheet", "ignored_sheets")
_SHEETS_ASKED_FOR = ("edges_sheet", "features_sheet", "labels_sheet")


def in_answer(record: Record, stand_ins: StandIns) -> Record:
    """Of what is only shown. A field that is not known here is searched too."""

    def unknown_field(text: str) -> str:
        return stand_ins.in_any_text(stand_ins.in_field(text))

    rules: dict[str, Rule] = dict.fromkeys(_ID_FIELDS, stand_ins.in_field)
    rules |= dict.fromkeys(
        (*_CAPTIONS, "text", "detail", "questions", "search"), stand_ins.in_own_text
    )
    rules |= dict.fromkeys(("code", "pattern", "planted", "measure", "type", "field"), str)
    return rewritten(record, rules, unknown_field)


def in_audit_entry(detail: Record, stand_ins: StandIns) -> Record:
    """A scoring call's entry also holds the features that were sent, by account."""
    if isinstance(detail, dict) and isinstance(sent := detail.get("features"), dict):
        kept = {node: features for node, features in sent.items() if node not in stand_ins}
        detail = detail | {"features": kept}  # type: ignore[assignment]
    return in_answer(detail, stand_ins)


def in_request(record: Record, stand_ins: StandIns) -> Record:
    """Of what the service acts on, where only users' own words may change."""
    rules: dict[str, Rule] = dict.fromkeys(_CAPTIONS, stand_ins.in_own_text)
    rules |= dict.fromkeys(("where", "name", "notes", *_SHEETS_ASKED_FOR), stand_ins.in_any_text)
    rules["account"] = lambda node: stand_ins.in_field(node.strip())  # a statement's own
    rules["unknown_accounts"] = stand_ins.in_field
    return rewritten(record, rules, str)


def with_titles(summary: Record, titles: Mapping[str, str]) -> Record:
    """With new titles for columns of the form `feature=value`."""
    if not titles:
        return summary
    longest_first = "|".join(map(re.escape, sorted(titles, key=len, reverse=True)))
    pattern = re.compile(rf"(?:{longest_first})(?!\w)")
    return rewritten(summary, {}, lambda text: pattern.sub(lambda old: titles[old[0]], text))


def rewritten(record: Record, rules: Mapping[str, Rule], rule: Rule) -> Record:
    """Each text by the rule of the nearest field around it that has one.

    >>> rewritten({"a": ["x", {"b": "y"}], "c": "z"}, {"a": str.upper}, str)
    {'a': ['X', {'b': 'Y'}], 'c': 'z'}
    """
    changed: object = record
    if isinstance(record, dict):
        changed = {
            name: rewritten(value, rules, rules.get(name, rule)) for name, value in record.items()
        }
    elif isinstance(record, list | tuple):
        changed = [rewritten(value, rules, rule) for value in record]
    elif isinstance(record, str):
        changed = rule(record)
    return changed  # type: ignore[return-value]
