"""The variables that send a sandbox's programs to the gateway, and make them trust it."""

from __future__ import annotations

from collections.abc import Iterable, Mapping

from ...gateway.grants import PROXY_PORT
from ...gateway.rules import AllowList, Target, address_of

BUNDLE, EXTRA = "gateway-bundle.pem", "gateway-extra.pem"
"""In the sandbox's state folder: all the authorities to trust, and only those that its image lacks."""
REPLACING = (
    *("SSL_CERT_FILE", "REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE", "GIT_SSL_CAINFO", "PIP_CERT"),
    *("CARGO_HTTP_CAINFO", "AWS_CA_BUNDLE"),
)
"""They name a file that takes the place of the usual authorities."""
ADDING = ("NODE_EXTRA_CA_CERTS", "DENO_CERT")
_PROXIES = ("http_proxy", "https_proxy", "all_proxy")
_LOOPBACK = ("localhost", "127.0.0.1", "::1")


def gateway_variables(allowed: AllowList, state_folder: str, own: Mapping[str, str]) -> dict[str, str]:
    url = f"http://127.0.0.1:{PROXY_PORT}"
    direct = ",".join(host for host in _LOOPBACK if not _means_the_host(allowed, host))
    lower = dict.fromkeys(_PROXIES, url) | {"no_proxy": direct}
    java = [
        f"-D{scheme}.proxyHost=127.0.0.1 -D{scheme}.proxyPort={PROXY_PORT}" for scheme in ("http", "https")
    ]
    return {
        **lower,
        **{name.upper(): value for name, value in lower.items()},
        **dict.fromkeys(REPLACING, f"{state_folder}/{BUNDLE}"),
        **dict.fromkeys(ADDING, f"{state_folder}/{EXTRA}"),
        **dict.fromkeys(("YARN_HTTP_PROXY", "YARN_HTTPS_PROXY"), url),
        **{name: " ".join([own.get(name, ""), *java]).strip() for name in ("MAVEN_OPTS", "GRADLE_OPTS")},
        "NODE_USE_ENV_PROXY": "1",
    }


def misread_as_its_own(allowed: AllowList, servers: Iterable[str]) -> list[str]:
    """A notice for each HOST:PORT that `NO_PROXY` keeps inside, where no refusal can name the cure."""
    return [
        f"The model server {target} is the sandbox's own loopback. If it runs on the daemon's machine, add "
        f"{' and '.join(dict.fromkeys([str(target), f'127.0.0.1:{target.port}']))} to `egress.allow`."
        for target in (Target.parse(each, 0) for each in dict.fromkeys(servers))
        if target.host in _LOOPBACK and not _means_the_host(allowed, target.host)
    ]


def _means_the_host(allowed: AllowList, host: str) -> bool:
    """Loopback is the sandbox's own, unless an entry names it. Then it is the daemon's machine's."""
    address = address_of(host)
    return any(
        rule.hosts == host if isinstance(rule.hosts, str) else address is not None and address in rule.hosts
        for rule in allowed.rules
    )
