"""Runs each page's commands and snippets, in order, in a folder that has only the examples."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from small_programs import ROOT

PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")])
BLOCK = re.compile(r"^(<!-- not run:[^\n]*\n+)?```(\w*)\n(.*?)^```$", re.MULTILINE | re.DOTALL)
# What takes minutes, or would change the machine, is run in another way.
STAND_INS = {
    r"^(\w+=\S+ )*make ": f"make --dry-run --directory {ROOT} >/dev/null ",
    r"^pip install dist/.*": "",  # `make check-wheel` does it
    r"^cmake .*": r"(HOME=$PWD; \g<0>)",
    r"TEGULA_SEED_COUNT=\d+": "TEGULA_SEED_COUNT=20",
}


def blocks_of(page):
    found = BLOCK.findall(page.read_text())
    return [
        (kind, text) for excuse, kind, text in found if kind in ("sh", "python", "c") and not excuse
    ]


def with_stand_ins(commands):
    for pattern, replacement in STAND_INS.items():
        commands = re.sub(pattern, replacement, commands, flags=re.MULTILINE)
    return commands


def commands_of(page, folder):
    """A shell script. The page's Python blocks are one program, run where the first one is."""
    blocks, script = blocks_of(page), []
    (folder / "page.py").write_text("\n".join(text for kind, text in blocks if kind == "python"))
    for kind, text in blocks:
        if kind == "sh":
            script.append(with_stand_ins(text))
        elif kind == "python" and "python page.py" not in script:
            script.append("python page.py")
        elif kind == "c" and "main(" in text:
            script.append(f"cat >example.c <<'END_OF_C'\n{text}END_OF_C")
    return "\n".join(script)


@pytest.mark.parametrize("page", [p for p in PAGES if blocks_of(p)], ids=lambda page: page.name)
def test_commands_and_snippets_run(page, prefix, tmp_path):
    for name in ("examples", "build"):
        (tmp_path / name).symlink_to(ROOT / name)
    (tmp_path / ".venv").symlink_to(sys.prefix)
    libraries = next(prefix.rglob("libtegula.so")).parent
    environment = os.environ | {
        "PATH": f"{prefix}/bin:{Path(sys.executable).parent}:{os.environ['PATH']}",
        "PYTHONPATH": str(ROOT / "python"),
        "PKG_CONFIG_PATH": str(libraries / "pkgconfig"),
        "LD_LIBRARY_PATH": str(libraries),
    }
    script = commands_of(page, tmp_path)
    subprocess.run(["bash", "-exc", script], cwd=tmp_path, env=environment, check=True, timeout=600)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_make_targets_and_links_exist(page):
    text, makefile = page.read_text(), (ROOT / "Makefile").read_text()
    for target in re.findall(r"(?:`|^ +|=\S+ )make ([\w-]+)", text, re.MULTILINE):
        assert f"\n{target}:" in makefile
    for link in re.findall(r"\]\(([\w./-]+)(?:#[\w-]+)?\)", BLOCK.sub("", text)):
        assert (page.parent / link).exists(), link
