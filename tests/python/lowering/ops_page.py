"""Makes the table of docs/ops.md, by compiling one use of each op on each element type.

Run as a script, it rewrites the page.
"""

import re
from pathlib import Path

import tegula

ROOT = Path(__file__).parents[3]
PAGE = ROOT / "docs/ops.md"
HEADER = "| Op | Becomes | On kernels | On the host |\n"

# The types tried for each of the page's names, and an integer type of each one's width.
GROUPS = {
    "i1": {"i1": "i1"},
    "i4": {"i4": "ui4", "ui4": "i4"},
    "int": {f"i{n}": f"ui{n}" for n in (32, 8, 16, 64)},
    "uint": {f"ui{n}": f"i{n}" for n in (32, 8, 16, 64)},
    "f8": {"f8E4M3FN": "i8", "f8E5M2": "i8"},
    "bf16": {"bf16": "i16"},
    "f16": {"f16": "i16"},
    "f32": {"f32": "i32"},
    "f64": {"f64": "i64"},
    "c64": {"complex<f32>": "complex<f32>"},
    "c128": {"complex<f64>": "complex<f64>"},
}
USUAL_TYPES = ("f32", "i32", "ui32", "complex<f32>")
REGION = "{{ ^bb0(%a: tensor<T>, %b: tensor<T>): %c = {} \n stablehlo.return %c : tensor<{}> }}"
COMPARE = "stablehlo.compare {}, %a, %b : (tensor<T>, tensor<T>) -> tensor<i1>"
REGIONS = {
    "ADD": REGION.format("stablehlo.add %a, %b : tensor<T>", "T"),
    "LESS": REGION.format(COMPARE.format("LT"), "i1"),
    "AT_LEAST": REGION.format(COMPARE.format("GE"), "i1"),
}


def samples():
    """For each op of the table, the uses to try in turn, or the words that describe it."""
    lines = Path(__file__).with_name("op_samples.txt").read_text().splitlines()
    rows = ([part.strip() for part in line.split("|")] for line in lines if line[0] != "#")
    listed = {name: rest[1] if rest[0] == "-" else [rest] for name, *rest in rows}
    table = (ROOT / "src/ir/stablehlo_ops.h").read_text()
    for name, count, traits in re.findall(r'X\(\w+, "(\w+\.\w+)", (\w+), \w+, \w+, (\w+)', table):
        if name not in listed:
            assert traits == "TG_ELEMENTWISE", f"op_samples.txt lacks {name}"
            results = ("4:T", "4:i1", "4:P", "4:complex<T>")
            listed[name] = [["4:T " * int(count), result, ""] for result in results]
        yield name, listed[name]


def literal(number, dtype):
    if dtype.startswith("complex"):
        return f"({number}.0, 0.0)"
    return str(number == "1").lower() if dtype == "i1" else number + ".0" * ("f" in dtype)


def program(name, use, dtype, bits):
    operands, results, rest = use

    def spelled(word):
        shape, element = word.split("=")[0].split(":")
        return f"tensor<{shape}{'x' * bool(shape)}{element}>"

    arguments, lines = [], []
    for i, word in enumerate(operands.split()):
        if "=" in word:
            value = literal(word.split("=")[1], dtype if ":T" in word else "i64")
            lines.append(f"%x{i} = stablehlo.constant dense<{value}> : {spelled(word)}")
        else:
            arguments.append(f"%x{i}: {spelled(word)}")
    taken, given = (", ".join(map(spelled, words.split())) for words in (operands, results))
    used = ", ".join(f"%x{i}" for i in range(len(operands.split())))
    made = ", ".join(f"%y{i}" for i in range(len(results.split())))
    rest = re.sub("|".join(REGIONS), lambda match: REGIONS[match[0]], rest)
    rest = rest.replace("DATA", f"dense<[{literal('0', dtype)}, {literal('1', dtype)}]> : {given}")
    lines += [
        f'{made} = "{name}"({used}) {rest} : ({taken}) -> ({given})',
        f"return {made} : {given}",
    ]
    text = "\n".join([f"func.func @main({', '.join(arguments)}) -> ({given}) {{", *lines, "}"])
    elements = {"T": dtype, "P": dtype.removeprefix("complex<").removesuffix(">"), "BITS": bits}
    return re.sub(r"(?<=[<x])(T|P|BITS)(?=>)", lambda match: elements[match[0]], text)


def first_valid(name, uses, dtype, bits):
    for use in uses:
        text = program(name, use, dtype, bits)
        try:
            return text, tegula.compile(text, threads=1).statistics["host_ops"] > 0
        except tegula.Error as error:
            if error.status != "bad_program":
                raise
    return None


def becomes(name, text, on_host):
    body = re.sub(r"loc\(.*", "", tegula.emit(text, "ttnn"))
    found = list(dict.fromkeys(re.findall(r'= "?((?:ttnn|stablehlo|chlo)\.\w+)', body)))
    if name in found:
        return "host" if on_host else "itself"
    incidental = ("ttnn.full", "ttnn.reshape")
    found = [op for op in found if op not in incidental] or found
    if len(found) > 4:
        return "simpler ops"
    return ", ".join(f"`{op}`" for op in found) or "nothing"


def row(name, uses):
    if isinstance(uses, str):
        return uses, "", ""
    trials = {
        (group, dtype): trial
        for group, dtypes in GROUPS.items()
        for dtype, bits in dtypes.items()
        if (trial := first_valid(name, uses, dtype, bits))
    }
    by_type = {dtype: trial for (_, dtype), trial in trials.items()}
    usual = next((by_type[dtype] for dtype in USUAL_TYPES if dtype in by_type), None)
    assert usual, f"the sample of {name} is not valid"
    hosted = {group for (group, _), (_, on_host) in trials.items() if on_host}
    groups = dict.fromkeys(group for group, _ in trials)
    columns = ([g for g in groups if (g in hosted) == on_host] for on_host in (False, True))
    return becomes(name, *usual), *(
        "all" if len(c) == len(GROUPS) else " ".join(c) for c in columns
    )


def page():
    """The page as it is, with a fresh table at its end."""
    ordered = sorted(
        samples(), key=lambda sample: (not sample[0].startswith("stablehlo"), sample[0])
    )
    rows = ((f"`{name.removeprefix('stablehlo.')}`", *row(name, uses)) for name, uses in ordered)
    table = "".join(f"| {' | '.join(cells)} |\n" for cells in rows)
    return PAGE.read_text().partition(HEADER)[0] + HEADER + "|---|---|---|---|\n" + table


if __name__ == "__main__":
    PAGE.write_text(page())
