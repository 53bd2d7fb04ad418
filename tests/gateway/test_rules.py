"""The rules for names and addresses, as pure functions: nothing here opens a socket."""

from ipaddress import ip_address

import pytest

from codework_protocol.egress import PRESETS, Egress
from codework_protocol.errors import InvalidParams
from codework_server.gateway.rules import AllowList, Refusal, Target

DAEMON_PORT = 7433


def passes(entries, authority, address=None, is_own=False):
    rules, target = AllowList(Egress(allow=entries.split())), Target.parse(authority, 443)
    try:
        rules.check_name(target)
        if address:
            rules.check_address(target, ip_address(address), is_own, DAEMON_PORT)
    except Refusal:
        return False
    return True


@pytest.mark.parametrize(
    ("entry", "allowed", "refused"),
    [
        ("a.test", "a.test A.TEST. a.test:80", "a.test:22 b.a.test xa.test a.test.b"),
        ("*.a.test", "b.a.test c.b.a.test:80", "a.test xa.test b.a.test:8443"),
        ("a.test:8443", "a.test:8443", "a.test"),
        ("a.test:*", "a.test:22", "b.test:22"),
        ("Bücher.test", "xn--bcher-kva.test", "bucher.test"),
        ("*", "a.test", "a.test:22"),
        ("10.1.0.0/16:5000", "10.1.2.3:5000 [::ffff:10.1.2.3]:5000", "10.2.0.1:5000 10.1.2.3"),
        ("[fd00::1]:80", "[fd00:0::1]:80", "[fd00::2]:80"),
    ],
)
def test_names(entry, allowed, refused):
    assert [each for each in allowed.split() if not passes(entry, each)] == []
    assert [each for each in refused.split() if passes(entry, each)] == []


@pytest.mark.parametrize(
    "address",
    "127.0.0.1 127.9.9.9 0.0.0.0 10.0.0.1 172.16.0.1 192.168.1.1 169.254.1.1 100.64.0.1 224.0.0.1 "  # noqa: SIM905
    "255.255.255.255 ::1 :: fe80::1 fd00::1 fec0::1 ::ffff:10.0.0.1 64:ff9b::a00:1 "
    "2002:a00:1:: ::10.0.0.1 168.63.129.16 192.0.0.192".split(),
)
def test_an_address_that_is_not_public_must_be_named(address):
    entry = f"[{address}]" if ":" in address else address
    assert not passes("a.test *:*", "a.test", address)
    assert not passes(f"a.test {entry}:8080", "a.test", address)
    assert passes(f"a.test {entry}", "a.test", address)


def test_a_public_address_passes_unless_it_is_this_machines():
    assert passes("a.test", "a.test", "93.184.0.1")
    assert passes("a.test", "a.test", "64:ff9b::5db8:1")
    assert not passes("a.test", "a.test", "93.184.0.1", is_own=True)


@pytest.mark.parametrize("address", ["127.0.0.1", "127.0.0.2", "0.0.0.0", "::1", "::ffff:127.0.0.1"])
def test_no_entry_opens_the_daemons_port(address):
    assert not passes("*:* 0.0.0.0/0:* [::/0]:*", f"a.test:{DAEMON_PORT}", address)
    assert passes("*:* 10.0.0.5:*", f"a.test:{DAEMON_PORT}", "10.0.0.5")
    assert not passes("*:* 10.0.0.5:*", f"a.test:{DAEMON_PORT}", "10.0.0.5", is_own=True)


@pytest.mark.parametrize(
    "text", ["", "https://a.test", "a.test/x", "a.*.test", "a:0", "a:70000", "a b", "1.2"]
)
def test_a_bad_entry_is_named(text):
    with pytest.raises(InvalidParams, match="is not HOST"):
        AllowList(Egress(allow=[text]))


@pytest.mark.parametrize(
    "host", ["127.1", "0x7f000001", "2130706433", "a\0.test", "a.test:*", "[fe80::1%lo]"]
)
def test_a_host_that_a_resolver_would_read_otherwise_is_no_host(host):
    with pytest.raises(ValueError):
        Target.parse(host, 443)


def test_presets():
    AllowList(Egress(presets=list(PRESETS))).check_name(Target("api.anthropic.com", 443))
    with pytest.raises(InvalidParams, match="Is it github"):
        AllowList(Egress(presets=["githb"]))
