"""What the tests of runs have in common."""

import asyncio

DONE = "<promise>COMPLETE</promise>"


def committing(name):
    """A script that commits a new file, with its name as the subject."""
    return f"echo {name} >{name} && git add {name} && git commit -qm {name}"


def subjects(result):
    return [commit.subject for commit in result.commits]


async def events_of(client, result):
    return [event async for event in client.events(run_id=result.run_id)]


async def until(run, kind, text=""):
    """Waits for an event of that type, with that text in it or in its input."""
    async for event in run.events():
        if event.type == kind and text in str(event.text or event.input or ""):
            return event
    raise AssertionError(f"the run ended with no {kind} event: {await run.refresh()}")


async def eventually(check):
    async with asyncio.timeout(60):
        while not await check():
            await asyncio.sleep(0.05)


async def asked(model, times):
    """Waits until the model has had that many requests."""

    async def enough():
        return len(model.requests) >= times

    await eventually(enough)
