"""Walks every method, param and HTTP route, so that a new one cannot be forgotten."""

import re

import msgspec
import pytest
from msgspec import inspect

from codework_client import errors
from codework_protocol.backlogs import SET_BY_THE_BACKLOG
from codework_protocol.base import NoParams, Nothing
from codework_protocol.method import READING, Method, Need
from codework_protocol.methods import METHODS
from codework_server.config import Config
from codework_server.daemon.assembly import open_daemon
from codework_server.principal import HOME
from codework_server.rpc.access import Access
from codework_server.rpc.http import Endpoints
from codework_server.rpc.metrics import Metrics
from codework_server.users import rules
from codework_server.users.vetting import rule_for

NAMING = (Need.VIEW, Need.USE, Need.OWN)


def sample(kind):
    """The least that is valid."""
    match kind:
        case inspect.StructType():
            return {each.encode_name: sample(each.type) for each in kind.fields if each.required}
        case inspect.UnionType():
            return sample(kind.types[0])
        case inspect.ListType():
            return [sample(kind.item_type)] * (kind.min_length or 0)
        case inspect.StrType(pattern=str(pattern)) if re.match(pattern, "0" * 40):
            return "x" if re.match(pattern, "x") else "0" * 40
        case inspect.LiteralType():
            return kind.values[0]
    plain = {inspect.StrType: "x", inspect.BytesType: "", inspect.BoolType: False, inspect.DictType: {}}
    return plain.get(type(kind), 1)


def calls(ids):
    """Each method with each of the ids that it takes, and its other required params."""
    for method in METHODS.values():
        shape = inspect.type_info(method.params)
        names = [each.encode_name for each in shape.fields if each.encode_name in ids]
        least = sample(shape)
        least |= {name: ids[name] for name in least if name in ids}
        for params in [least | {name: ids[name]} for name in names] or [least]:
            yield method, params


async def outcome(client, method, params):
    try:
        return await client.call_untyped(method.name, params)
    except errors.CodeworkError as error:
        return error


@pytest.fixture
async def alices(people):
    alice = await people("alice")
    box = (await alice.sandbox_create()).sandbox_id
    await alice.fs_write(sandbox_id=box, path="x", content="private")
    session = await alice.session_create(sandbox_id=box)
    run = await alice.run_start(sandbox_id=box, prompt="private", agent={"kind": "command", "command": "cat"})
    await alice.run_wait(run_id=run.run_id)
    process = await alice.process_start(sandbox_id=box, command="echo private")
    return alice, {
        "sandboxId": box,
        "sessionId": session.session_id,
        "processId": process.process_id,
        "runId": run.run_id,
        "resume": run.run_id,
    }


def test_every_method_declares_its_need():
    assert [name for name, method in METHODS.items() if method.need is None] == []


async def test_a_method_without_a_need_is_refused_even_to_the_admin(tmp_path):
    async with open_daemon(tmp_path, Config(), embedded=True) as daemon:
        with pytest.raises(errors.Forbidden, match="declares no need"):
            await daemon.dispatcher.guard.call(HOME, Method("new", NoParams, Nothing, ""), NoParams(), None)


def structs_in(kind):
    if isinstance(kind, inspect.StructType):
        yield kind.cls
    for name in ("item_type", "value_type", "types"):
        inner = getattr(kind, name, ())
        for each in inner if isinstance(inner, tuple) else [inner]:
            yield from structs_in(each)


def unclassified(shape, ids):
    for field in inspect.type_info(shape).fields:
        rule = rule_for(shape, field.name)
        if rule is rules.nested:
            for inner in structs_in(field.type):
                yield from unclassified(inner, ids)  # In there, an id is the admin's.
        elif rule is None and field.name not in ids:
            yield f"{shape.__name__}.{field.name}"


async def test_every_param_is_classified_and_every_need_has_something_to_check(tmp_path):
    async with open_daemon(tmp_path, Config(), embedded=True) as daemon:
        ids = daemon.dispatcher.guard.ownership.kinds
    missing = set()
    for method in METHODS.values():
        names = method.params.__struct_fields__
        if method.need in NAMING:
            assert any(name in ids and not rule_for(method.params, name) for name in names), method.name
        if method.need is Need.LIST:
            assert "user" in names, method.name
        if method.need not in (Need.ADMIN, Need.OVERSEE):
            missing.update(unclassified(method.params, ids))
    refused_in_a_backlog = {f"StartRun.{name}" for name in SET_BY_THE_BACKLOG if name in ids}
    assert missing - refused_in_a_backlog == set(), "Add each to users/params.py."


@pytest.mark.parametrize("who", ["stranger", "held"])
async def test_what_is_anothers_does_not_exist(people, alices, who):
    alice, ids = alices
    other = await people("bob")
    if who == "held":
        other = await people("alice", sandbox_id=(await alice.sandbox_create()).sandbox_id)
    for method, params in calls(ids):
        found = await outcome(other, method, params)
        named = [name for name in params if name in ids]
        if method.need in (Need.ADMIN, Need.OVERSEE):
            assert isinstance(found, errors.Forbidden), method.name
        elif not isinstance(found, Exception):
            assert method.need not in NAMING or not named, method.name
            assert not re.search("|".join([*ids.values(), "private"]), str(found)), method.name
        elif method.need in NAMING and named:
            assert found.kind.endswith("_not_found") or who == "held", (method.name, found)
            if (method.name, named) != ("run.start", ["sessionId"]):  # There, an unused id makes a session.
                unused = await outcome(other, method, params | dict.fromkeys(named, "unused"))
                assert re.sub("|".join(ids.values()), "unused", found.message) == unused.message
    assert (await alice.fs_read(sandbox_id=ids["sandboxId"], path="x")).content == "private"
    assert await alice.session_get(session_id=ids["sessionId"])


async def test_a_read_only_token_changes_nothing(people, alices):
    alice, ids = alices
    before = msgspec.to_builtins(await alice.fs_list(sandbox_id=ids["sandboxId"], recursive=True))
    for reader in (await people("alice", read_only=True), await people("admin", read_only=True)):
        for method, params in calls(ids):
            found = await outcome(reader, method, params)
            if method.need not in READING:
                assert isinstance(found, errors.Forbidden | errors.TokenNotFound), (method.name, found)
            elif method.need is Need.VIEW:
                assert not isinstance(found, errors.Forbidden), (method.name, found)
    assert msgspec.to_builtins(await alice.fs_list(sandbox_id=ids["sandboxId"], recursive=True)) == before


async def test_every_route(aiohttp_client, tmp_path):
    async with open_daemon(tmp_path, Config(), embedded=True) as daemon:
        metrics = Metrics(daemon.dispatcher.counters, daemon.dispatcher.budget, daemon.registry, daemon.runs)
        endpoints = Endpoints(
            daemon.dispatcher, metrics, Access("home", daemon.tokens, ["127.0.0.1"], [], []), daemon.files
        )
        http = await aiohttp_client(endpoints.application())

        def signed(token):
            return {"Authorization": f"Bearer {token}"}

        async def call(token, method, **params):
            request = {"jsonrpc": "2.0", "id": 1, "method": method, "params": params}
            return (await (await http.post("/rpc", json=request, headers=signed(token))).json())["result"]

        alice, bob, reader = [
            (await call("home", "token.create", user=user, readOnly=read_only))["token"]
            for user, read_only in (("alice", False), ("bob", False), ("alice", True))
        ]
        await call(alice, "sandbox.create", sandboxId="x")
        await call(alice, "fs.write", sandboxId="x", path="x", content="private")
        for route in http.app.router.routes():
            pattern = route.resource.canonical
            if pattern in endpoints.open_paths:
                continue
            assert pattern in endpoints.needs, f"Give {pattern} a need in `Endpoints.needs`."

            async def status(token, route=route):
                path = re.sub(r"\{.*?\}", "x", route.resource.canonical) + "?path=x"
                async with http.request(route.method, path, headers=signed(token)) as answer:
                    return answer.status

            assert await status("") == await status("cwk_unknown") == 401
            if endpoints.needs[pattern] not in (Need.ANY, Need.SELF):
                assert await status(bob) in (403, 404), pattern
                assert route.method in ("GET", "HEAD") or await status(reader) == 403, pattern
        assert (await call(alice, "fs.read", sandboxId="x", path="x"))["content"] == "private"
        await http.close()
