"""A short, seeded run of the script generator and of each fuzz target."""

import pytest

from . import fuzz, generator, real


@pytest.mark.slow
async def test_generated_scripts_behave_as_in_bash():
    if reason := real.missing():
        pytest.skip(reason)
    reports = [await generator.difference(seed) for seed in range(100)]
    assert [report for report in reports if report] == []


@pytest.mark.parametrize("target", fuzz.TARGETS)
@pytest.mark.slow
async def test_mutated_input_causes_no_fault(target):
    assert await fuzz.faults(target, 100) == []
