"""Runs the workload that its argument names, and prints a checksum."""

import sys

Record = dict[str, object]


class Node:
    def __init__(self, key: int) -> None:
        self.key = key
        self.children: list[Node] = []

    def grow(self, depth: int) -> "Node":
        if depth:
            self.children = [Node(self.key * 3 + i).grow(depth - 1) for i in range(3)]
        return self

    def weight(self) -> int:
        return self.key % 7 + sum(child.weight() for child in self.children)


def routes(across: int, down: int) -> int:
    return routes(across - 1, down) + routes(across, down - 1) if across and down else 1


def calls() -> object:
    tree = Node(1).grow(7)
    return sum(tree.weight() for _ in range(30)) + routes(10, 11)


def floats() -> object:
    """A chain of masses on damped springs."""
    places = [i + 0.3 * (i % 5) for i in range(100)]
    speeds = [0.0] * len(places)
    for _ in range(3000):
        for i in range(1, len(places) - 1):
            pull = places[i - 1] - 2.0 * places[i] + places[i + 1]
            speeds[i] = speeds[i] * 0.999 + 0.01 * pull / (1.0 + pull * pull) ** 0.5
        places = [place + 0.1 * speed for place, speed in zip(places, speeds)]
    return round(sum(places), 6)


def orders() -> list[Record]:
    return [{"id": i, "customer": f"customer-{i * 7919 % 1000}", "paid": i % 3 == 0, "note": None,
             "lines": [{"item": f"part {j}", "count": j + 1, "price": (i * j % 997) / 4} for j in range(i % 6)]}
            for i in range(200)]


def through_json() -> object:
    import json
    data = orders()
    return sum(len(json.loads(json.dumps(data))) for _ in range(70))


def through_pickle() -> object:
    import pickle
    data = (orders(), Node(1).grow(4))
    return sum(len(pickle.loads(pickle.dumps(data))[0]) for _ in range(150))


def regex() -> object:
    import re
    with open("Lib/_pydecimal.py", encoding="utf-8") as file:
        text = file.read()
    patterns = [r"def (\w+)\(([^)]*)\)", r"\b[A-Z][a-z]+(?:[A-Z][a-z]+)+\b", r"(?m)^\s*#.*$",
                r"[-+]?\d+(?:\.\d*)?(?:[eE][-+]?\d+)?", r"(?i)\b(round|context|precision)\w*"]
    return [sum(len(re.findall(pattern, text)) for _ in range(4)) for pattern in patterns]


WORKLOADS = {"calls": calls, "floats": floats, "json": through_json, "pickle": through_pickle, "regex": regex}
print(WORKLOADS[sys.argv[1]]())
