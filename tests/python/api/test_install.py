"""`cmake --install`, as a project outside the checkout sees it."""

import os
import shlex
import subprocess

import pytest

from small_programs import ROOT

PROGRAM = """
#include <stdio.h>
#include <tegula/tegula.h>

int main(int count, char **words) {
  tg_program *program;
  tg_executable *executable;
  if (count != 2 || tg_program_load(words[1], &program) || tg_compile(program, NULL, &executable))
    return 1;
  printf("%d outputs", tg_executable_signature(executable)->output_count);
}
"""

PROJECT = """
cmake_minimum_required(VERSION 4.4)
project(outside C)
find_package(tegula 0.1 REQUIRED)
add_executable(shared main.c)
target_link_libraries(shared tegula::tegula)
add_executable(static main.c)
target_link_libraries(static tegula::tegula_static)
"""


def run(*words, **options):
    return subprocess.check_output(words, text=True, **options)


@pytest.fixture
def library(prefix):
    return next(prefix.rglob("libtegula.so"))


def assert_works(program):
    assert run(program, ROOT / "examples/demo/model.mlir") == "3 outputs"


def test_the_command_finds_its_library(prefix):
    assert run(prefix / "bin/tegula", "--version").startswith("tegula ")


def test_cmake_package(prefix, tmp_path):
    (tmp_path / "main.c").write_text(PROGRAM)
    (tmp_path / "CMakeLists.txt").write_text(PROJECT)
    run("cmake", "-G", "Ninja", f"-DCMAKE_PREFIX_PATH={prefix}", ".", cwd=tmp_path)
    run("ninja", cwd=tmp_path)
    assert_works(tmp_path / "shared")
    assert_works(tmp_path / "static")


def test_pkg_config(library, tmp_path):
    environment = os.environ | {"PKG_CONFIG_PATH": str(library.parent / "pkgconfig")}
    flags = shlex.split(run("pkg-config", "--cflags", "--libs", "tegula", env=environment))
    strict = ["-std=c99", "-pedantic", "-Wall", "-Werror", f"-Wl,-rpath,{library.parent}"]
    run("cc", "-x", "c", "-", *flags, *strict, input=PROGRAM, cwd=tmp_path)
    assert_works(tmp_path / "a.out")


def test_the_library_is_small_and_defines_only_its_own_names(library):
    assert library.stat().st_size < 5_000_000
    for options in (["--dynamic", library], ["--extern-only", library.with_suffix(".a")]):
        names = run("nm", "--defined-only", "--format=just-symbols", *options).split()
        assert "tg_run" in names
        assert [name for name in names if not name.startswith("tg_")] == []
