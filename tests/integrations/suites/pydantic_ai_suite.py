import asyncio
from contextlib import AsyncExitStack, suppress

import pytest
from pydantic_ai.messages import ModelResponse, TextPart, ToolCallPart
from pydantic_ai.models.function import FunctionModel
from pydantic_ai.workspaces import WorkspaceOutputLimitError
from pydantic_ai.workspaces.conformance import WorkspaceBackendSuite
from target import DRIVER, SQUARES, run_example

from codework_client.integrations.pydantic_ai import CodeworkWorkspace


@pytest.fixture(scope="module")
def shared():
    """Each test has an event loop of its own, and this outlives them."""
    workspace = CodeworkWorkspace(DRIVER)
    yield workspace
    asyncio.run(workspace.__aexit__(None, None, None))


class TestConformance(WorkspaceBackendSuite):
    # It is for a backend with a `realpath` of its own. Other cases check the one that is derived.
    test_native_realpath_keeps_the_working_dir_and_missing_names = None

    @pytest.fixture
    def backend(self, shared):
        return shared

    @pytest.fixture
    async def fresh_backend(self):
        async with AsyncExitStack() as made:
            yield lambda: made.push_async_exit(CodeworkWorkspace(DRIVER))

    @pytest.fixture
    def attach_backend(self):
        return lambda ref: CodeworkWorkspace(ref=ref)

    @pytest.fixture
    def destroy_environment(self):
        async def destroy(backend):
            await (await backend.sandbox()).close()

        return destroy


@pytest.mark.anyio
async def test_too_much_output_is_an_error():
    async with CodeworkWorkspace(DRIVER, limits={"outputBytes": 1000}) as workspace:
        with pytest.raises(WorkspaceOutputLimitError) as raised:
            await workspace.run(["seq", "10000"])
    assert raised.value.stdout.startswith("1\n2\n")


@pytest.mark.anyio
async def test_a_sandbox_whose_first_use_was_cancelled_is_closed():
    async with CodeworkWorkspace(DRIVER) as workspace:
        first = asyncio.create_task(workspace.working_dir())
        await asyncio.sleep(0)
        first.cancel()
        with suppress(asyncio.CancelledError):
            await first
    assert workspace.ref is not None and (await workspace.sandbox()).closed


def test_the_example(capsys):
    def reply(messages, _):
        if len(messages) == 1:
            return ModelResponse([ToolCallPart("bash", {"command": SQUARES})])
        assert messages[-1].parts[0].content == "1\n4\n9\n"
        return ModelResponse([TextPart("Done.")])

    run_example("pydantic_ai", FunctionModel(reply))
    assert capsys.readouterr().out == "1\n4\n9\n\n"
