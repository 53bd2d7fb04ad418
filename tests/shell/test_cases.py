"""Every case of the table, in the virtual shell; and the table itself, against the real tools."""

import pytest

from . import real, table, virtual


def pytest_generate_tests(metafunc):
    """A test for each file, or with `--case` for each case that it names."""
    if wanted := metafunc.config.getoption("case"):
        every = {
            f"{path.name}:{case.line}": (path, case) for path in table.files() for case in table.load(path)
        }
        chosen = [
            pytest.param(path, [case], id=name)
            for name, (path, case) in every.items()
            if wanted == name or wanted in case.script
        ]
        assert chosen, f"no case is named {wanted!r}, or has it in its script"
    else:
        chosen = [pytest.param(path, None, id=path.stem) for path in table.files()]
    metafunc.parametrize(("path", "cases"), chosen)


def check(path, cases, answers):
    assert cases
    found = [table.mismatch(path, case, answer) for case, answer in zip(cases, answers, strict=True)]
    if failures := [text for text in found if text]:
        pytest.fail(f"{len(failures)} of {len(cases)} differ\n\n" + "\n".join(failures), pytrace=False)


async def test_virtual(path, cases):
    cases = cases or table.load(path)
    check(path, cases, await virtual.run_cases(cases))


@pytest.mark.toolchain
def test_real(path, cases):
    if reason := real.missing():
        pytest.skip(reason)
    cases = cases or table.load(path)
    check(path, cases, [real.run(case.script, case.setup) for case in cases])
