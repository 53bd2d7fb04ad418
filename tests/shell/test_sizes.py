"""The shell gives the same answers whichever method the size of its input chooses."""

import re
import sysconfig
from pathlib import Path

import pytest

from . import large, real, rename, tuned

pytestmark = [pytest.mark.slow, pytest.mark.toolchain]


@pytest.fixture
def oracle():
    if reason := real.missing():
        pytest.skip(reason)


@pytest.mark.parametrize("mode", ["plain", "fast,tiny"])
def test_a_mode_changes_no_answer(mode):
    assert "\n".join(tuned.differences(mode, 30)) == ""


@pytest.mark.parametrize("kind", large.KINDS)
async def test_files_past_the_thresholds(oracle, kind):
    """Each kind takes every other command, for time."""
    scripts = large.commands()[large.KINDS.index(kind) % 2 :: 2]
    assert "\n".join(await large.differences(kind, 5000, scripts)) == ""


async def test_files_of_several_chunks(oracle):
    scripts = [
        script
        for script in large.commands()
        if re.search(r"\b(sed -[Ei]|grep -[cn]|tail|tac|dd|split|eval|END\b.*/tmp)", script)
    ]
    assert "\n".join(await large.differences("unicode", 140_000, scripts)) == ""


@pytest.mark.parametrize(
    ("package", "symbol", "driver"), [("email", "value", "memory"), ("asyncio", "loop", "sqldb")]
)
def test_a_symbol_is_renamed_as_real_bash_does_it(oracle, daemon, tmp_path, package, symbol, driver):
    source = Path(sysconfig.get_path("stdlib"), package)
    changed, wrong = rename.compare(daemon, source, symbol, tmp_path, driver)
    assert len(changed) > 10
    assert wrong == []
