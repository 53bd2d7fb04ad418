"""With Docker: a real agent CLI's work, and the gateway."""

import pytest
from playwright.async_api import expect

from codework_client import DriverChoice, claude_code
from tests.agents.model import KEY, Call, ModelServer, Reply, bash
from tests.agents.real_agents import agent_options
from tests.backlogs.tasks import files_on
from tests.daemons import serving
from tests.gateway.hosts import serve, tool_options

pytestmark = pytest.mark.asyncio(loop_scope="session")


@pytest.fixture(scope="module")
def shared_daemon(docker_engine):
    with serving(env=docker_engine.env) as own:
        yield own


async def test_claude_codes_work_from_transcript_to_main(
    console, client, docker_engine, agent_clis, repository
):
    choice = DriverChoice("docker", agent_options(docker_engine))
    async with await client.create_sandbox(sandbox=choice, branch="agent/work", cwd=repository) as sandbox:
        with ModelServer(docker_engine.listen()) as model:
            model.script(
                Reply(
                    "I'll write it.", [Call("Write", {"file_path": "/workspace/a", "content": "<b>one\n"})]
                ),
                Reply(calls=[bash("git add a && git commit -qm Add")]),
                Reply("It is there."),
            )
            agent = claude_code("claude-opus-5-5", base_url=model.url, env={"ANTHROPIC_API_KEY": KEY})
            run = await sandbox.run("Write a", agent=agent, check="test -e a")
        await console.visit(run=run.run_id)
        await expect(console.transcript.locator("summary strong")).to_have_text(["Write", "Bash", "check"])
        await expect(console.transcript).to_contain_text("It is there.")

        await console.follow(sandbox.id)
        await console.run("cd /tmp; word=kept; sleep 100 &")
        await console.run("echo $word$PWD")
        await expect(console.output).to_contain_text("kept/tmp")
        await console.page.reload()
        await console.press("Stop its background jobs")
        await expect(console.output).to_contain_text("stopped")

        await console.follow("agent/work")
        await expect(console.main.locator("ins")).to_have_text(["<b>one"])
        await console.open_dialog("Merge")
        await expect(console.dialog.get_by_label("Check")).to_have_value("test -e a")
        await console.submit("Merge")
        await console.shows("The check passed")
        assert files_on(repository) == {"a"}


async def test_a_refused_host_is_allowed_from_the_inbox(console, client, docker_engine):
    choice = DriverChoice("docker", tool_options(docker_engine, scratch=True))
    async with serve() as host, await client.create_sandbox(sandbox=choice, egress={}) as sandbox:
        assert (await sandbox.exec(f"curl -sf --noproxy '' {host.url}")).exit_code != 0
        await console.page.reload()
        await expect(console.region("Refused hosts")).to_contain_text(host.entry)
        await console.open_dialog("Allow")
        await console.submit("Allow")
        await console.shows("Nothing needs you")
        assert (await sandbox.exec(f"curl -sf --noproxy '' {host.url}")).stdout == "hello"
        await console.visit(sandbox=sandbox.id, tab="network")
        await console.shows("allowed 1 time")
