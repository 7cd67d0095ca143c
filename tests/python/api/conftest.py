import subprocess
from pathlib import Path

import pytest

import tegula
from small_programs import ROOT

COMMAND = Path(tegula.__file__).with_name("tegula")


@pytest.fixture(scope="session")
def prefix(tmp_path_factory):
    """Where the build has been installed."""
    folder = tmp_path_factory.mktemp("prefix")
    subprocess.check_output(["cmake", "--install", ROOT / "build", "--prefix", folder, "--strip"])
    return folder


@pytest.fixture
def command():
    return COMMAND


@pytest.fixture
def cli(tmp_path):
    """Runs the command in the test's folder, and checks its exit status. `under` wraps it."""

    def run(*words, status=0, under="", **options):
        options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "timeout": 60} | options
        line = [*under.split(), COMMAND, *map(str, words)]
        done = subprocess.run(line, cwd=tmp_path, text=True, **options)
        assert done.returncode == status, done.stderr
        return done

    return run
