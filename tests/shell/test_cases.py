"""Every case of the table, in the virtual shell; and the table itself, against the real tools."""

import pytest

from . import real, table, virtual

each_file = pytest.mark.parametrize("path", table.files(), ids=lambda path: path.stem)


def check(path, cases, answers):
    assert cases
    found = [table.mismatch(path, case, answer) for case, answer in zip(cases, answers, strict=True)]
    if failures := [text for text in found if text]:
        pytest.fail(f"{len(failures)} of {len(cases)} differ\n\n" + "\n".join(failures), pytrace=False)


@each_file
async def test_virtual(path):
    cases = table.load(path)
    check(path, cases, await virtual.run_cases(cases))


@pytest.mark.toolchain
@each_file
def test_real(path):
    if reason := real.missing():
        pytest.skip(reason)
    cases = table.load(path)
    check(path, cases, [real.run(case.script, case.setup) for case in cases])
