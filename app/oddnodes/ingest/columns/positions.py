"""The roles of columns that have no names: by position, unless their content says otherwise."""

import polars as pl

from oddnodes.ingest.columns.search import Search
from oddnodes.ingest.table import as_text
from oddnodes.ingest.values.numeric_times import holds_digit_dates, holds_recent_epochs
from oddnodes.ingest.values.times import holds_dates

_FEWEST_TO_TELL = 3  # distinct values


def find_by_position(search: Search) -> None:
    found = search.found
    first = search.unused()[:20]
    dated = [column for column in first if holds_dates(search.cells(column))]
    if first[:1] == [0] and len(first) > 2 and _starts_with_digit_dates(search):
        dated.insert(0, 0)
    if dated:
        found.setdefault("time", dated[:1])
    places = [column for column in search.table.others([]) if column not in dated]
    for role, usual in (("source", 0), ("target", 1)):
        if role not in found and len(places) > usual and places[usual] in search.unused():
            _check_end(search, role, places)
            found[role] = [places[usual]]
    if "source" not in found or not found.get("target"):
        return
    last_end = max(found["source"] + found["target"])
    later = iter(column for column in places if column > last_end)
    third, fourth = next(later, None), next(later, None)
    mapping = search.mapping
    named = [(mapping.direction or "").split("=")[0], *(mapping.attributes or "").split(",")]
    taken = {name.strip() for name in (*named, *(mapping.where or ()))}
    free = [column for column in search.unused() if str(column + 1) not in taken]
    if third is not None and third in free and "time" not in found:
        cells = search.cells(third)
        if holds_recent_epochs(cells) and not (fourth and _holds_times(search.cells(fourth))):
            is_round = as_text(cells).str.contains("^.{1,4}0{6,}$").all()
            if (is_round or cells.n_unique() < _FEWEST_TO_TELL) and "weight" not in found:
                problem = f"column {third + 1} could hold amounts, or seconds since 1970"
                raise search.ask(problem, "time", [third], "none")
            third, fourth = fourth, third
    for role, place in (("weight", third), ("time", fourth)):
        if place is not None and place in free:
            found.setdefault(role, [place])


def _holds_times(cells: pl.Series) -> bool:
    return holds_recent_epochs(cells) or holds_digit_dates(cells)


def _starts_with_digit_dates(search: Search) -> bool:
    """Account numbers may look so too, but then both ends do."""
    return holds_digit_dates(search.cells(0)) and not holds_digit_dates(search.cells(1))


def _check_end(search: Search, role: str, places: list[int]) -> None:
    """Ask where the column in an end's usual place seems to hold something else."""
    place = int(role == "target")
    if len(places) < 3:
        return
    own, other = search.cells(places[place]), search.cells(places[1 - place])
    if _holds_fractions(own) and not _holds_fractions(other):
        problem = f"column {places[place] + 1} seems to hold amounts, and not the {role}"
    elif len(places) > 3 and _leads_the_ends(*(search.cells(column) for column in places[:3])):
        problem = f"column {places[0] + 1} seems to hold row numbers or times, and no accounts"
    else:
        return
    later = [column for column in places[place + 1 :] if column in search.unused()]
    raise search.ask(problem, role, [*later[:1], places[place]])


def _holds_fractions(cells: pl.Series) -> bool:
    is_fraction = as_text(cells).str.contains(r"^-?[0-9]+[.,][0-9]*[1-9][0-9]*$")
    return is_fraction.sum() > len(cells) / 2


def _leads_the_ends(first: pl.Series, second: pl.Series, third: pl.Series) -> bool:
    """Whether the second and third columns hold the same accounts, and the first does not."""
    one, two, three = (set(cells.drop_nulls()) for cells in (first, second, third))
    if holds_recent_epochs(first) and not holds_recent_epochs(second) and first.is_sorted():
        return True
    is_serial = len(one) == len(first) >= _FEWEST_TO_TELL
    return is_serial and not one & two and len(two & three) > len(two) / 2
