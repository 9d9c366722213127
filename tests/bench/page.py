"""The tables of docs/benchmarks.md. The first cell of a row names the part that measured it."""

import re
from typing import Sequence


def line_of(cells: Sequence[str]) -> str:
    return f"| {' | '.join(cells)} |"


def part_of(line: str) -> str:
    return line.split("|")[1].strip()


def with_rows(page: str, table: str, parts: list[str], part: str, rows: list[list[str]]) -> str:
    """Replaces one part's rows in the table that follows the comment `make bench: TABLE`. The rows
    of the other `parts` stay, and all are put in the order of `parts`."""
    found = re.search(rf"<!-- make bench: {table} -->\n\|.*\n\|.*\n((?:\|.*\n)*)", page)
    if not found:
        raise SystemExit(f"The page has no table after the comment 'make bench: {table}'.")
    lines = [line for line in found[1].splitlines() if part_of(line) in set(parts) - {part}]
    lines += [line_of([part, *cells]) for cells in rows]
    lines.sort(key=lambda line: parts.index(part_of(line)))
    return page[:found.start(1)] + "".join(f"{line}\n" for line in lines) + page[found.end(1):]
