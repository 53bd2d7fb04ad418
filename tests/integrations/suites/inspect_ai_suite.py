import asyncio
import subprocess
import sys
from pathlib import Path

import pytest
from inspect_ai import Task, eval
from inspect_ai.dataset import Sample
from inspect_ai.log import list_eval_logs, read_eval_log
from inspect_ai.model import ModelOutput, ModelUsage, get_model
from inspect_ai.solver import solver
from inspect_ai.tool import text_editor
from inspect_ai.util import SandboxUnavailableError, sandbox
from inspect_ai.util._sandbox.self_check import *  # noqa: F403
from target import DRIVER, SQUARES, VIRTUAL, run_example

from codework_client.integrations.inspect_ai import CodeworkSandboxEnvironment, codework

pytestmark = pytest.mark.anyio
# With such a hook, root in the container may change a file's owner, as the checks of users do.
HOOKS = {} if VIRTUAL else {"hooks": {"sandbox": {"onSandboxReady": [{"command": "true", "sudo": True}]}}}
TASK = """
from inspect_ai import Task, task
from inspect_ai.dataset import Sample
from inspect_ai.solver import solver
from inspect_ai.util import sandbox

@solver
def look():
    async def solve(state, generate):
        seen = await sandbox().exec(["bash", "-c", "cat given.txt made.txt; echo $FROM"])
        state.output.completion = seen.stdout
        return state
    return solve

@task
def probe():
    setup = "echo made >>made.txt"
    samples = [Sample("Look.", files={"given.txt": f"sample {n}\\n"}, setup=setup) for n in (1, 2)]
    return Task(samples, solver=look())
"""


@pytest.fixture(scope="module")
def sandbox_env():
    config = codework(DRIVER, **HOOKS).config
    environments = asyncio.run(CodeworkSandboxEnvironment.sample_init("checks", config, {}))
    yield environments["default"]
    asyncio.run(CodeworkSandboxEnvironment.sample_cleanup("checks", config, environments, False))


async def test_a_closed_sandbox_is_unavailable():
    environments = await CodeworkSandboxEnvironment.sample_init("closed", "/the/tasks/folder/sqldb", {})
    assert environments["default"].sandbox.info.driver == "sqldb"
    await environments["default"].sandbox.close()
    with pytest.raises(SandboxUnavailableError):
        await environments["default"].exec(["true"])


@pytest.mark.parametrize(
    "params", [{"token": "x"}, {"secrets": {"KEY": {"value": "x", "hosts": ["a.test"]}}}]
)
def test_no_secret_goes_into_the_log(params):
    with pytest.raises(ValueError, match="would log"):
        codework(DRIVER, **params)


def test_the_example(capsys):
    def reply(messages, *_):
        call = (
            ("submit", {"answer": messages[-1].text})
            if messages[-1].role == "tool"
            else ("bash", {"command": SQUARES})
        )
        output = ModelOutput.for_tool_call("mockllm/model", *call)
        output.usage = ModelUsage()  # Or Inspect would download a tokenizer to count.
        return output

    run_example("inspect_ai", get_model("mockllm/model", custom_outputs=reply))
    assert "1\n4\n9\n" in capsys.readouterr().out
    assert read_eval_log(list_eval_logs()[0]).eval.sandbox == codework(DRIVER)


@pytest.mark.only_virtual
def test_the_command_finds_it_by_its_entry_point(tmp_path, capsys):
    (tmp_path / "probe.py").write_text(TASK)
    (tmp_path / "codework.toml").write_text('driver = "memory"\nenv.FROM = "the file"\n')
    options = ["--model", "none", "--sandbox", "codework", "--no-sandbox-cleanup"]
    subprocess.check_call(
        [Path(sys.executable).with_name("inspect"), "eval", "probe.py", *options], cwd=tmp_path
    )
    log = read_eval_log(list_eval_logs(str(tmp_path / "logs"))[0])
    assert [sample.output.completion for sample in log.samples] == [
        f"sample {n}\nmade\nthe file\n" for n in (1, 2)
    ]
    asyncio.run(CodeworkSandboxEnvironment.cli_cleanup(None))
    assert capsys.readouterr().out.count("Closed") >= 2


@pytest.mark.only_real
def test_the_editor_that_inspect_copies_in():
    @solver
    def edit():
        async def solve(state, _):
            await text_editor()(command="create", path="/tmp/note", file_text="written")
            state.output.completion = await sandbox().read_file("/tmp/note")
            return state

        return solve

    [log] = eval(Task([Sample("Edit.")], solver=edit(), sandbox=codework(DRIVER)), model="none")
    assert log.status == "success", log.error
    assert log.samples[0].output.completion == "written"


@pytest.mark.only_real
async def test_a_samples_scratch_folder_goes_with_it():
    config = codework(DRIVER).config
    environments = await CodeworkSandboxEnvironment.sample_init("scratch", config, {})
    await environments["default"].write_file("left", "behind")
    await CodeworkSandboxEnvironment.sample_cleanup("scratch", config, environments, False)
    assert not Path(environments["default"].sandbox.info.worktree_path).exists()
