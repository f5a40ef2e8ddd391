"""Calls that were recorded when a stored folder was made, with their answers."""

import json

import pytest


def assert_holds(answer, recorded, place):
    """A later release may add fields, and another processor may round differently."""
    if isinstance(recorded, dict):
        for name, value in recorded.items():
            assert_holds(answer[name], value, f"{place}.{name}")
    elif isinstance(recorded, list):
        for index, pair in enumerate(zip(answer, recorded, strict=True)):
            assert_holds(*pair, f"{place}[{index}]")
    elif isinstance(recorded, float):
        assert answer == pytest.approx(recorded, rel=1e-5, abs=1e-7), place
    elif not place.endswith(".text"):  # a reason's sentence may be reworded
        assert answer == recorded, place


def recorded_calls(fixture, method):
    calls = map(json.loads, (fixture / "calls.jsonl").read_text().splitlines())
    return [call for call in calls if call["method"] == method]
