"""Figures as the tables write them."""

from typing import Iterable

from .studies import Json

Row = list[str]


def reach(figure: Json) -> float:
    return float(figure["high_pct"] - figure["low_pct"]) / 2


def brief(figure: Json) -> str:
    return f"{figure['change_pct']:+.2f} ± {reach(figure):.2f}"


def span(figure: Json | None) -> str:
    return f"{figure['low_pct']:+.2f} to {figure['high_pct']:+.2f}" if figure else ""


def full(figure: Json) -> str:
    return f"{figure['change_pct']:+.2f}% ({span(figure)})"


def listed(names: Iterable[str]) -> str:
    return ", ".join(names) or "none"


def short(processor: str) -> str:
    return processor.removeprefix("x86_64 ").replace(" family ", " ").replace(" model ", "/")


def processor_of(figure: Json) -> str:
    return ", ".join(short(row["processor"]) for row in figure["processors"])


def where(figure: Json) -> str:
    return f"over {len(figure['processors'])} processors" if len(figure["processors"]) > 1 else "on one processor"


def samples(name: str, target: str) -> str:
    return f"[{target}]({name}/targets/{target})"


def table(head: str, rows: list[Row]) -> str:
    def line(cells: Row) -> str:
        return "| " + " | ".join(" ".join(cell.split()).replace("|", r"\|") for cell in cells) + " |"
    columns = head.split(" | ")
    return "\n".join([line(columns), "|---" * len(columns) + "|", *map(line, rows)])
