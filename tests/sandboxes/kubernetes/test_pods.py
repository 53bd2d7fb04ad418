"""What a pod is made of, and each way in which the cluster can say no."""

import asyncio
import json
import sys
from pathlib import Path

import pytest

from codework_client import errors
from codework_server.config import Config
from codework_server.sandboxes.drivers.kubernetes import KubernetesDriver
from tests.rigs.cluster import IMAGE_WITHOUT_BASH, ROLE, Namespace
from tests.rigs.engines import wait_until
from tests.rigs.repositories import git

from ..contract import output, started
from ..real.choices import hooks
from ..remote.transfer import speaking

DOCS = ROLE.with_name("kubernetes.md")


def is_untouched(repository):
    refs, worktrees = (
        git(repository, "for-each-ref", "--format=%(refname)"),
        git(repository, "worktree", "list"),
    )
    return refs == "refs/heads/main" and len(worktrees.splitlines()) == 1


@pytest.fixture
def own_namespace(cluster, setup, new_daemon, tmp_path):
    """Makes one that a test may change, with a daemon that is not yet started."""

    def make(security="restricted"):
        namespace = Namespace(cluster, security)
        env = namespace.write_kubeconfig(tmp_path / "kubeconfig", ("127.0.0.1", setup.relay.port))
        return namespace, new_daemon(env={**setup.env, **env})

    return make


def test_the_docs_show_the_role_that_is_tested():
    [role] = [each for each in ROLE.read_text().split("---\n") if "\nkind: Role\n" in each]
    assert role in DOCS.read_text()


async def test_the_defaults_keep_secrets_and_tokens_out(create, setup, repository):
    (repository / ".codework").mkdir()
    (repository / ".codework/.env").write_text("C=hush-3\n")
    sandbox = await create(env={"A": "hush-1"}, options={"env": {"B": "hush-2"}})
    look = (
        "echo $A $B $C; id -u; ls /var/run/secrets 2>/dev/null; grep -E 'CapBnd|NoNewPrivs' /proc/self/status"
    )
    assert (await output(sandbox, look)).split() == [
        *("hush-1", "hush-2", "hush-3", "1000", "CapBnd:", "0" * 16, "NoNewPrivs:", "1")
    ]
    assert "hush" not in json.dumps(setup.namespace.items("pods"))


async def test_options_and_the_template_shape_the_pod(create, setup):
    runtime = setup.namespace.name
    setup.namespace.add("node.k8s.io/v1", "RuntimeClass", runtime, handler="runc")
    toleration = {"key": "agents", "operator": "Exists"}
    template = {
        "metadata": {"name": "ignored", "labels": {"team": "a"}},
        "spec": {
            "hostname": "shaped",
            "volumes": [{"name": "cache", "emptyDir": {}}],
            "containers": [{"volumeMounts": [{"name": "cache", "mountPath": "/cache"}]}],
        },
    }
    options = {
        "namespace": setup.namespace.name,
        "imagePullSecrets": ["registry"],
        "resources": {"requests": {"cpu": "10m", "memory": "16Mi"}},
        "cpus": 1.5,
        "memoryBytes": 256 << 20,
        "nodeSelector": {"kubernetes.io/hostname": "node2"},
        "tolerations": [toleration],
        "runtimeClassName": runtime,
        "user": "4321:99",
        "network": "none",
        "podTemplate": template,
    }
    sandbox = await create(options=options)
    script = "touch /cache/f ~/f && git commit -q --allow-empty -m C && echo $HOSTNAME $(id -u) $(id -g)"
    assert await output(sandbox, script) == "shaped 4321 99\n"
    pod, policy = setup.namespace.items("pods,networkpolicies")
    spec, labels = pod["spec"], pod["metadata"]["labels"]
    assert (spec["nodeName"], spec["runtimeClassName"], labels["team"]) == ("node2", runtime, "a")
    assert spec["imagePullSecrets"] == [{"name": "registry"}] and toleration in spec["tolerations"]
    assert spec["containers"][0]["resources"] == {
        "requests": {"cpu": "10m", "memory": "16Mi"},
        "limits": {"cpu": "1500m", "memory": "268435456"},
    }
    assert policy["spec"] == {
        "podSelector": {"matchLabels": {"codework.key": labels["codework.key"]}},
        "policyTypes": ["Ingress", "Egress"],
    }
    await sandbox.close()
    assert setup.containers() == []


REFUSALS = {
    "no image": ({"image": None}, errors.InvalidParams, r"options\.image"),
    "unpullable": ({"image": "localhost/absent:1"}, errors.ImageUnavailable, "localhost/absent:1 cannot be"),
    "no bash": ({"image": IMAGE_WITHOUT_BASH}, errors.SandboxFailed, "needs bash"),
    "unschedulable": (
        {"resources": {"requests": {"cpu": 1000}}, "scheduleTimeoutMs": 1},
        errors.SandboxFailed,
        r"could not be scheduled.*Insufficient cpu",
    ),
    "slow": ({"startTimeoutMs": 1}, errors.SandboxFailed, "startTimeoutMs"),
    "no role": ({"namespace": "default"}, errors.Forbidden, r"cannot create.*Role"),
    "root": ({"user": 0}, errors.Forbidden, "violates PodSecurity"),
    "named user": ({"user": "agent"}, errors.InvalidParams, "in numbers"),
    "misspelt": ({"podTemplate": {"spec": {"hostNam": "a"}}}, errors.InvalidParams, "hostNam"),
    "no context": ({"context": "absent"}, errors.DriverUnavailable, "absent"),
}


@pytest.mark.parametrize(("options", "error", "words"), REFUSALS.values(), ids=REFUSALS)
async def test_a_pod_that_cannot_be_leaves_nothing(create, setup, repository, options, error, words):
    with pytest.raises(error, match=words):
        await create(options={"network": "none", **options})
    assert setup.containers() == [] and is_untouched(repository)


async def test_a_cancelled_create_leaves_nothing(create, setup, repository):
    creating = asyncio.ensure_future(create(options={"nodeSelector": {"absent": "label"}}))
    await asyncio.to_thread(wait_until, setup.containers, "the pod")
    creating.cancel()
    await asyncio.to_thread(
        wait_until, lambda: not setup.containers() and is_untouched(repository), "the undo"
    )


async def test_a_create_that_loses_the_server_is_undone_when_that_is_back(create, setup, repository):
    creating = asyncio.ensure_future(create(options={"nodeSelector": {"absent": "label"}}))
    await asyncio.to_thread(wait_until, setup.containers, "the pod")
    setup.relay.cut()
    try:
        for call in (creating, create("other")):
            with pytest.raises(errors.DriverUnavailable, match=r"cannot be reached at https://127\.0\.0\.1"):
                await call
    finally:
        setup.relay.down = False
    await asyncio.to_thread(
        wait_until, lambda: not setup.containers() and is_untouched(repository), "the undo"
    )


async def test_a_quota(own_namespace, setup, repository):
    namespace, daemon = own_namespace()
    namespace.add("v1", "ResourceQuota", "few", spec={"hard": {"pods": "2"}})
    wait_until(lambda: namespace.items("resourcequotas")[0]["status"], "the quota")
    async with daemon.start().connect() as client:
        creates = (
            client.create_sandbox(sandbox=setup.choice(), branch=name, cwd=repository) for name in "abc"
        )
        results = await asyncio.gather(*creates, return_exceptions=True)
        [refused] = [each for each in results if isinstance(each, Exception)]
        assert isinstance(refused, errors.LimitExceeded) and "exceeded quota: few" in str(refused)
        await asyncio.gather(*(each.close() for each in results if each is not refused))
    assert namespace.items("pods") == []


async def test_a_role_without_exec(own_namespace, setup, repository):
    namespace, daemon = own_namespace()
    namespace.kubectl("patch", "role", "codework", "--type=json", '-p=[{"op": "remove", "path": "/rules/1"}]')
    async with daemon.start().connect() as client:
        with pytest.raises(errors.Forbidden, match=r"pods/exec.*Role"):
            await client.create_sandbox(sandbox=setup.choice(), branch="work", cwd=repository)
    assert namespace.items("pods") == [] and is_untouched(repository)


async def test_a_hook_as_root_needs_a_pod_of_root(own_namespace, setup, repository):
    _, daemon = own_namespace("baseline")
    install = hooks({"command": "touch /usr/bin/tool; chown 7 /usr/bin/tool", "sudo": True})
    params = {"branch": "work", "cwd": repository, "hooks": install}
    async with daemon.start().connect() as client:
        with pytest.raises(errors.Unsupported, match=r"options\.user"):
            await client.create_sandbox(sandbox=setup.choice(), **params)
        async with await client.create_sandbox(sandbox=setup.choice(user=0), **params) as sandbox:
            assert await output(sandbox, "stat -c %u /usr/bin/tool") == "7\n"


async def test_an_eviction(create, setup):
    # The finalizer holds the pod until the daemon has seen why it ended, as a slow node would.
    held = {"podTemplate": {"metadata": {"finalizers": ["example.com/hold"]}}}
    sandbox = await create(options=held)
    [name] = setup.containers()
    running = await started(sandbox, "echo up; sleep 100")
    eviction = {"apiVersion": "policy/v1", "kind": "Eviction", "metadata": {"name": name}}
    path = f"/api/v1/namespaces/{setup.namespace.name}/pods/{name}/eviction"
    setup.namespace.kubectl("create", "--raw", path, "--filename", "-", input=eviction)
    with pytest.raises(errors.SandboxFailed, match=r"was evicted \(EvictionByEvictionAPI.*is lost"):
        await running
    setup.namespace.kubectl("patch", "pod", name, '-p={"metadata": {"finalizers": null}}')
    assert (await sandbox.refresh()).state == "failed"
    assert "was evicted" in (await sandbox.close()).notices[0]
    assert setup.containers() == []


async def test_a_run_whose_pod_is_deleted_fails_and_says_why(create, setup):
    run = await speaking(await create(), "sleep 100")
    setup.destroy(*setup.containers())
    ended = await run.wait()
    assert ended.status == "failed" and "was deleted" in ended.error.message


async def test_a_container_that_ends_starts_again_with_its_files(create):
    sandbox = await create()
    with pytest.raises(errors.SandboxFailed, match="starts again"):
        await sandbox.exec("echo work > w; kill 1; sleep 100")
    result = await sandbox.exec("cat w")
    assert result.stdout == "work\n" and "started again" in result.notices[0]


async def test_running_out_of_memory_says_so(create):
    sandbox = await create(options={"memoryBytes": 64 << 20})
    result = await sandbox.exec("head -c 500M /dev/zero | tail")
    assert result.exit_code == 137 and "out of memory" in result.notices[0]


async def test_a_dropped_exec_says_so_and_leaves_no_process(create, setup):
    sandbox = await create()
    running = await started(sandbox, "echo up; sleep 100")
    setup.relay.drop()
    assert "cut off" in (await running).notices[0]
    await output(
        sandbox, "while ps -eo comm | grep -q ^sleep; do read -rt .1 <> <(:); done", timeout_ms=30_000
    )


async def test_a_token_is_renewed_through_the_kubeconfig(setup, new_daemon, repository, tmp_path):
    token = tmp_path / "token"
    token.write_text("expired")
    env = setup.write_kubeconfig(tmp_path / "kubeconfig", tokenFile=str(token))
    async with new_daemon(env=env).start().connect() as client:
        with pytest.raises(errors.DriverUnavailable, match="refused the daemon's credentials"):
            await client.create_sandbox(sandbox=setup.choice(), branch="work", cwd=repository)
        token.write_text(setup.namespace.token)
        await (await client.create_sandbox(sandbox=setup.choice(), branch="work", cwd=repository)).close()


async def test_the_in_cluster_account(setup, new_daemon, repository, cluster):
    """The daemon gets a /run of its own, laid out as in a pod."""
    mount = f"""mount -t tmpfs tmpfs /run; mkdir -p /run/secrets/kubernetes.io/serviceaccount; cd "$_"
        cp {cluster.folder}/ca.crt .; printf %s "$TOKEN" > token; echo {setup.namespace.name} > namespace
        exec "$@" """
    service = {"KUBERNETES_SERVICE_HOST": "127.0.0.1", "KUBERNETES_SERVICE_PORT": str(setup.relay.port)}
    daemon = new_daemon(env={**service, "TOKEN": setup.namespace.token})
    daemon.start(prefix=["unshare", "--mount", "bash", "-ec", mount, "bash"])
    async with (
        daemon.connect() as client,
        await client.create_sandbox(sandbox=setup.choice(), branch="work", cwd=repository) as sandbox,
    ):
        assert await output(sandbox, "cat README.md") == "hello\n"


@pytest.mark.slow
async def test_why_it_is_unavailable(monkeypatch, tmp_path):
    pytest.importorskip("kubernetes_asyncio")
    kubeconfig = Path(tmp_path, "kubeconfig")
    monkeypatch.setenv("KUBECONFIG", str(kubeconfig))
    driver = KubernetesDriver(tmp_path, Config())
    assert f"no kubeconfig at {kubeconfig}" in await driver.unavailable()
    kubeconfig.write_text("users:\n- token: hush: [\n")
    assert (await driver.unavailable()).endswith("line 2 is not YAML.")
    monkeypatch.setitem(sys.modules, "kubernetes_asyncio", None)
    assert "pip install '.[kubernetes]'" in await driver.unavailable()
