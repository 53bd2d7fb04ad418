"""Generated programs give what gawk gives, whatever kinds the compiler infers for their variables."""

import shlex

import pytest

from .. import real, virtual
from .programs import INPUT, Programs


@pytest.mark.slow
async def test_generated_programs_match_gawk():
    if reason := real.missing():
        pytest.skip(reason)
    compared = 0
    for seed in range(120):
        script = f"printf %s {shlex.quote(INPUT)} | awk {shlex.quote(Programs(seed).program())}"
        wanted = real.run(script)
        if wanted.status == 0:  # gawk 5.2 crashes on a few.
            assert await virtual.run(script) == wanted, script
            compared += 1
    assert compared > 110
