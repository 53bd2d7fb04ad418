"""Pods behind the gateway. This cluster ignores NetworkPolicies, so what holds here is the pod's own."""

import aiohttp

from codework_client import kubernetes
from codework_client.forwarding import forwarding
from tests.daemons import serving
from tests.gateway.hosts import SECRET, serve
from tests.rigs.cluster import IMAGE, Namespace


def request(url):
    head = f"GET {url} HTTP/1.1\\r\\nHost: a\\r\\nX: $TOKEN\\r\\nConnection: close\\r\\n\\r\\n"
    return f'exec 3<>/dev/tcp/127.0.0.1/3128 && printf "{head}" >&3 && cat <&3'


async def test_a_pod_has_only_the_gateway_where_its_namespace_allows_that(cluster, setup, tmp_path):
    namespace = Namespace(cluster, security="privileged")
    env = setup.env | namespace.write_kubeconfig(tmp_path / "kubeconfig", ("127.0.0.1", setup.relay.port))
    with serving(env=env) as daemon:
        async with serve() as host, daemon.connect() as client:
            gateway = {
                "egress": {"allow": [host.entry]},
                "secrets": {"TOKEN": {"value": SECRET, "hosts": [host.entry]}},
            }
            async with await client.create_sandbox(
                sandbox=kubernetes(image=IMAGE, scratch=True), **gateway
            ) as pod:
                assert (await pod.exec(request(host.url))).stdout.endswith("hello")
                assert (pod.info.notices, host.seen[0]["X"]) == ([], SECRET)
                assert (await pod.exec("tail -n +2 /proc/net/route")).stdout == ""


async def test_a_restricted_pod_gets_a_policy_and_a_warning_and_its_ports_are_reached(client, create, setup):
    pod = await create(egress={"allow": []})
    assert "Only a NetworkPolicy" in pod.info.notices[0]
    assert len(setup.namespace.items("networkpolicies")) == 1
    assert " 403 " in (await pod.exec(request("http://unlisted.test/"))).stdout
    # The forwarder is the one server that this image has.
    async with (
        forwarding(client, pod.id, 3128) as port,
        aiohttp.request("GET", f"http://127.0.0.1:{port}") as answer,
    ):
        assert "This is codework's gateway" in await answer.text()
