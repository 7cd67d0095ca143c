import re

import numpy as np
import pytest

import mission
import tegula

ROWS = mission.rows()


def test_there_are_214():
    assert len(ROWS) == 214


@pytest.mark.parametrize("row", ROWS, ids=lambda row: row.name)
def test_row_runs_as_its_ttnn_op_and_matches_numpy(row):
    assert row.ttnn_op in re.findall(r"ttnn\.\w+", tegula.emit(row.program.text))
    executable = tegula.compile(row.program.text)
    assert executable.statistics["host_ops"] == 0
    inputs = row.program.make_inputs(np.random.default_rng(row.index))
    (result,), expected = executable(*inputs), row.program.answer(*inputs)
    assert (result.shape, result.dtype) == (expected.shape, expected.dtype)
    if row.op in ("sum", "cumsum"):
        assert np.abs(result - expected).max() <= 1e-5 * max(1, np.abs(expected).max())
    else:
        assert np.array_equal(result, expected)


def look_up(table, indices):
    program = mission.gather(table.shape, indices.shape, (1,), (indices.ndim,))
    return tegula.compile(program.text)(table, indices)[0]


def test_table_values_are_not_rounded_through_bf16():
    table = np.arange(4096, dtype=np.float32).reshape(2048, 2)
    assert look_up(table, np.array([950])).tolist() == [[1900, 1901]]


def test_rows_past_2_to_the_24_are_told_apart():
    table = np.zeros((2**24 + 8, 1), np.float32)
    table[-8:, 0] = range(1, 9)
    assert look_up(table, 2**24 + np.arange(8)).ravel().tolist() == list(range(1, 9))


def test_indices_clamp():
    table = np.arange(5, dtype=np.float32).reshape(5, 1)
    indices = np.array([-1, 5, -(2**63), 2**63 - 1, 2**32 + 1])
    assert look_up(table, indices).ravel().tolist() == [0, 4, 0, 4, 4]


def test_a_hundred_million_ones_sum_exactly():
    executable = tegula.compile(mission.reduce_add((10**8,), (0,)).text)
    assert executable(np.ones(10**8, np.float32))[0] == 10**8
