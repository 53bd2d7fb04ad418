"""A user who runs the built-in agent, sends it a message and answers its question."""

import itertools
import re
from contextlib import suppress

from codework_client import sqldb
from codework_protocol.errors import InvalidParams
from tests.agents.model import KEY, Call, Reply, bash

from .users import BASE, PATIENT, User

STEPS = 4


def answer(request):
    """The model goes by the conversation alone, since a kill makes it answer some requests twice."""
    name, replies = re.search(r"task (\S+)", str(request.messages))[1], _of_role(request, "assistant")
    if len(replies) == STEPS // 2:
        return Reply(calls=[Call("ask", {"question": "Which?"})], thought="Hm.")
    if len(replies) > STEPS:
        return Reply("Done.")
    step = f"echo {len(replies)} >>/tmp/{name}; sleep 0.2; echo did-$(({len(replies)}))"
    return Reply(calls=[bash(f"mkdir -p /tmp; {step}")], thought="Hm.")


def _of_role(request, role):
    return [each for each in request.messages if each["role"] == role]


class Steerer(User):
    def __init__(self, world, chance, name, model):
        super().__init__(world, chance, name)
        self._model, self._sandboxes = model, None
        self._agent = {"baseUrl": model.url, "env": {"ANTHROPIC_API_KEY": KEY}}

    async def _open_sandboxes(self):
        where = {"branch": self.name, "base_branch": BASE, "cwd": self.world.repository, "timeouts": PATIENT}
        self.world.kept.add(self.name)
        made = [
            await self.client.create_sandbox(sandbox=sqldb(persist=True)),
            await self.client.create_sandbox(sandbox=next(iter(self.world.drivers.values())), **where),
        ]
        for sandbox in made:
            await self.world.hold(sandbox)
        return itertools.cycle(made)

    async def work(self):
        self._sandboxes = self._sandboxes or await self._open_sandboxes()
        sandbox, name = next(self._sandboxes), self.new_name()
        self._model.script(*[answer] * 1000)
        run = await sandbox.start_run(f"Do task {name} now.", agent=self._agent, ask=True)
        await self._until_it_returns(run.question)
        await self._send(run, "the-answer")
        with suppress(InvalidParams):  # The run may have ended.
            await self._send(run, "a-note")
        await self._check(sandbox, name, run, await self._until_it_returns(run.wait))

    async def _send(self, run, text):
        await self._until_it_returns(self.client.run_send, run_id=run.id, text=text, message_id=text)

    async def _until_it_returns(self, call, **params):
        results = []
        while not results:
            async with self.clock.step(f"steerer {call.__name__}", aimed=bool(params)):
                results.append(await call(**params))
        return results[0]

    async def _check(self, sandbox, name, run, result):
        events, last = [event async for event in run.events()], self._model.requests[-1].text
        assert (result.error, self._model.refused) == (None, []), result
        assert {each.status for each in result.messages} == {"delivered"}, result.messages
        assert (last.count("the-answer"), last.count("a-note")) == (1, len(result.messages) - 1), last
        assert [each.type for each in events if each.call_id] == ["tool.call", "tool.result"] * (STEPS + 1)
        assert [each.status for each in events if each.question_id] == [None, "answered"]
        assert result.usage.input_tokens == 100 * (len(_of_role(self._model.requests[-1], "assistant")) + 1)
        done, reported = (
            (await sandbox.exec(f"cat /tmp/{name}")).stdout.split(),
            re.findall(r"did-(\d)", last),
        )
        assert len(done) == len(set(done)) and set(reported) <= set(done), (done, reported)
        cut_short = last.count("was not repeated")
        assert len(reported) + cut_short == STEPS, last
        self.world.checked["runs of the built-in agent"] += 1
        self.world.checked["tool calls that were cut short"] += cut_short
