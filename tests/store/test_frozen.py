from pathlib import Path

import pytest

from codework_client import builtin, errors
from tests.agents.model import ModelServer, Reply
from tests.sandboxes.contract import output

from .frozen import HOMES, thaw


@pytest.mark.parametrize("name", sorted(home.name for home in HOMES.iterdir()))
async def test_a_home_from_a_release_opens_whole(new_daemon, name):
    with ModelServer() as model:
        daemon = new_daemon(env=model.env)
        thaw(name, daemon.home)
        async with daemon.start().connect() as client:
            assert (await client.server_info(drivers=False)).limits.call_depth == 100
            with pytest.raises(errors.SandboxNotFound, match="ended with its process"):
                await client.attach("fleeting")

            kept = await client.attach("kept")
            assert kept.info.labels == {"team": "a"}
            shown = await output(kept, "echo $COLOUR; cat notes; xxd -p link/$'\\xe9'; stat -c '%a %Y' d")
            assert shown == "teal\nnew\n00ff\n750 1000000000\n"

            [listed] = (await client.run_list()).runs
            run = await client.attach_run(listed.run_id)
            info = run.info
            assert (info.name, info.status, info.stdout) == ("renew", "succeeded", "Editing.\nDone.")
            assert (
                "".join([each.text async for each in run.events() if each.type == "text"]) == "Editing.Done."
            )
            assert "-old\n+new\n" in (await run.diff()).patch
            assert (await client.run_patch(run_id=run.id)).text == (await run.diff()).patch
            assert "Editing." in Path(info.log_path).read_text()

            model.script(Reply("Again."))
            await (await client.attach_session("talk")).run("Go on", agent=builtin("anthropic/scripted"))
            assert "Renew the notes" in model.requests[0].text

            await kept.restore("first")
            assert await kept.read("notes") == "old\n"
