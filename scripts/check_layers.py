"""Checks that each folder includes only from the folders that it may use."""

import re
import sys
from collections.abc import Iterator
from pathlib import Path

# A folder may also use whatever the folders in its row use.
LAYERS: dict[str, list[str]] = {
    "base": [],
    "ir": ["base"],
    "read": ["ir"],
    "custom": ["ir"],
    "reference": ["ir", "custom"],
    "simplify": ["ir", "reference"],
    "lower": ["ir"],
    "kernels": ["base"],
    "target": ["ir", "kernels"],
    "plan": ["ir", "kernels"],
    "schedule": ["plan", "target"],
    "runtime": ["plan", "reference"],
    "files": ["base"],
    "report": ["read", "simplify", "lower", "schedule", "runtime", "files"],
    "api": ["report"],
    # The front ends see only <tegula/...>.
    "cli": [],
    "pjrt": [],
}
SOURCE = Path(__file__).resolve().parent.parent / "src"


def usable(folder: str) -> set[str]:
    return {folder}.union(*map(usable, LAYERS[folder]))


def faults(path: Path) -> Iterator[str]:
    folder = path.relative_to(SOURCE).parts[0]
    if folder not in LAYERS:
        yield f"{path}: error: src/{folder} is not in the table of layers"
        return
    for number, line in enumerate(path.read_text().splitlines(), 1):
        used = re.match(r'\s*#\s*include ["<]([\w.]+)/', line)
        if used and used[1] in {*LAYERS, ".."} - usable(folder):
            yield f"{path}:{number}: error: {folder} may not use {used[1]}"


if __name__ == "__main__":
    found = [fault for path in sorted(SOURCE.rglob("*.[ch]")) for fault in faults(path)]
    sys.exit("\n".join(found) or None)
