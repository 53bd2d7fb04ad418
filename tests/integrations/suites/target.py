"""The driver under test, and what the suites share. It is also their pytest plugin."""

import json
import os
import re
import subprocess
from pathlib import Path

import pytest

from codework_client import DriverChoice

DRIVER = DriverChoice(*json.loads(os.environ["TARGET"]))
VIRTUAL = DRIVER.name == "memory"
PAGE = (Path(__file__).parents[3] / "docs/frameworks.md").read_text()
SQUARES = "for n in 1 2 3; do echo $((n * n)); done | tee squares.txt"
"""What each scripted model runs."""


def run_example(module, model):
    [code] = [
        code for code in re.findall(r"(?s)```python\n(.*?)```", PAGE) if f"integrations.{module} " in code
    ]
    exec(code.replace('docker("python:3.13")', "DRIVER"), {"model": model, "DRIVER": DRIVER})


def pytest_collection_modifyitems(items):
    items[:] = [
        item for item in items if not item.get_closest_marker("only_real" if VIRTUAL else "only_virtual")
    ]


def pytest_itemcollected(item):
    """The manual's table of cases that fail is the list that the tests go by."""
    for cases, where, why in re.findall(
        r"^\| (.*`test_.*) \| (all|`memory`) \| (.*) \|$", PAGE, re.MULTILINE
    ):
        if f"`{item.originalname}`" in cases and (VIRTUAL or where == "all"):
            item.add_marker(pytest.mark.xfail(reason=why))


@pytest.fixture
def anyio_backend():
    return "asyncio"


@pytest.fixture
def repository(tmp_path):
    folder = tmp_path / "repository"
    subprocess.run(["git", "init", "-q", folder], check=True)
    identity = ["-c", "user.name=Test", "-c", "user.email=test@example.com"]
    subprocess.run(["git", *identity, "commit", "-qm", "Begin", "--allow-empty"], cwd=folder, check=True)
    return folder
