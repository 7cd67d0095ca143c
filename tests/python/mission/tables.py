"""Writes the five mission tables to docs/ops/. Run it with `make tables`."""

import sys
from pathlib import Path

import tegula
from mission import Row, rows

FOLDER = Path(__file__).parents[3] / "docs/ops"
# Each kind of row has its page, and its op's name in a report.
PAGES = {
    "gather": ("stablehlo.gather", "stablehlo.gather"),
    "select": ("stablehlo.select", "stablehlo.select"),
    "sum": ("stablehlo.reduce_add", "stablehlo.reduce_stablehlo.add"),
    "cumsum": ("ttnn.moreh_cumsum", "ttnn.moreh_cumsum"),
    "arange": ("ttnn.arange", "ttnn.arange"),
}
STABLEHLO_COLUMNS = {
    "": "index",
    "STABLE HLO Input Variations": "inputs",
    "ttnn op": "ttnn_ops",
    "Torch Name": "torch_name",
    "Status": "status",
    "PCC": "pcc",
    "ATOL": "atol",
    "Limit on a card": "card_limit",
}
TTNN_COLUMNS = {
    "Name": "op",
    "Input Shapes": "input_shapes",
    "Input Layouts": "input_layouts",
    "Attributes": "attributes",
    "Output Shapes": "output_shapes",
    "Output Layouts": "output_layouts",
    "PCC": "pcc",
    "ATOL": "atol",
    "Status": "status",
}


def measure(row: Row, tiling: str = "collapsed", **options) -> dict:
    """The row as a report gives it."""
    tables = tegula.report(row.program.text, target="wormhole", tiling=tiling, **options).tables
    op = tables["stablehlo"][-1]
    if PAGES[row.op][0].startswith("ttnn."):
        (part,) = (part for part in tables["ttnn"] if part["op"].endswith(row.op))
        return {**op, **part}
    return {**op, "index": row.index}


def cell(key: str, value) -> str:
    if isinstance(value, float):
        return f"{value:.8g}" if key == "pcc" else f"{value:.3g}"
    return "" if value is None else str(value).replace("\n", " ").replace("<", "\\<")


def write_page(op: str, measured: list[dict]) -> None:
    page, title = PAGES[op]
    columns = TTNN_COLUMNS if page.startswith("ttnn.") else STABLEHLO_COLUMNS
    lines = [
        f"# {title}",
        "",
        "Written by `make tables`, from reports for `--target wormhole --tiling collapsed` on",
        "seeded values. [Reports](../reports.md) explains the columns.",
        "",
        "| " + " | ".join(columns) + " |",
        "|" + "---|" * len(columns),
        *("| " + " | ".join(cell(k, row[k]) for k in columns.values()) + " |" for row in measured),
    ]
    (FOLDER / f"{page}.md").write_text("\n".join(lines) + "\n")


def main() -> None:
    from mission.torch_calls import reported_names

    measured: dict[str, list[dict]] = {op: [] for op in PAGES}
    for row in rows():
        found = measure(row)
        if row.torch_name:
            found["torch_name"] = ", ".join(sorted(reported_names(row)))
        print(row.name, found["status"], found["problem"] or "", file=sys.stderr)
        measured[row.op].append(found)
    FOLDER.mkdir(exist_ok=True)
    for op, found in measured.items():
        write_page(op, found)


if __name__ == "__main__":
    main()
