"""What reports say of the mission rows: Torch names, layouts, and the pages in docs/ops."""

import math
import re
from pathlib import Path

import pytest

from mission import rows
from mission.tables import FOLDER, PAGES, cell, measure

ROWS = rows()
ONE_FOR_EACH_NAME = list({(row.op, row.torch_name): row for row in reversed(ROWS)}.values())
SHARED_TABLES = Path(__file__).parents[4] / "shared/tables"


def named(name):
    return next(row for row in ROWS if row.name == name)


def page_rows(path):
    return [
        line for line in path.read_text().splitlines() if re.match(r"\| (\d+|ttnn\.\w+) \|", line)
    ]


@pytest.mark.parametrize("row", ONE_FOR_EACH_NAME, ids=lambda row: row.name)
def test_a_pytorch_call_earns_the_rows_name(row):
    from mission.torch_calls import reported_names

    assert reported_names(row) == {row.torch_name or f"aten::{row.op}"}


def test_the_layouts_of_cumsum_and_arange():
    start = "mapping_from: (d0, d1, d2, d3), mapping_to: "
    collapsed = start + "(d0 * 3584 + d1 * 7 + d2, d3), memory_config: (112, 1, "
    padded = start + "(d0 * 16384 + d1 * 32 + d2, d3), memory_config: (512, 1, "
    tiles = "'tile<32x32, f32>', 'dram')"
    cumsum = measure(named("cumsum/0"))
    assert cumsum["op"] == "ttnn.moreh_cumsum"
    assert cumsum["input_shapes"].split("\n") == ["tensor<[1,512,7,7,f32]>"] * 2
    assert cumsum["input_layouts"].split("\n") == [collapsed + tiles] * 2
    assert measure(named("cumsum/0"), "padded")["output_layouts"] == padded + tiles
    arange = measure(named("arange/0"))
    assert arange["input_shapes"] == "!tt.device<#device>"
    assert arange["output_shapes"] == "tensor<[1,1,1,11,ui32]>"
    row_major = "(d0 + d1 + d2, d3), memory_config: (1, 11, 'ui32', 'dram')"
    assert arange["output_layouts"] == start + row_major


@pytest.mark.skipif(not SHARED_TABLES.exists(), reason="no ../shared")
@pytest.mark.parametrize("op", ["cumsum", "arange"])
def test_every_layout_is_that_of_the_original_table(op):
    originals = page_rows(SHARED_TABLES / f"{PAGES[op][0]}.md")
    for row, original in zip((row for row in ROWS if row.op == op), originals, strict=True):
        found = measure(row, shapes_only=True)
        for key in ("input_shapes", "input_layouts", "output_shapes", "output_layouts"):
            assert (found[key] or "").replace("\n", " ") in original


@pytest.mark.parametrize("op", PAGES)
def test_the_pages_are_current(op):
    """The small rows are run again, and the large ones only lowered."""
    lines = page_rows(FOLDER / f"{PAGES[op][0]}.md")
    for row, line in zip((row for row in ROWS if row.op == op), lines, strict=True):
        is_small = max(map(math.prod, row.fields)) < 1_000_000
        found = measure(row, shapes_only=not is_small)
        assert found["status"] == ("7 matches" if is_small else "5 lowered")
        assert "| 7 matches |" in line and (row.torch_name or "") in line
        for key in ("output_layouts",) if "output_layouts" in found else ("inputs", "card_limit"):
            assert f"| {cell(key, found[key])} |" in line
