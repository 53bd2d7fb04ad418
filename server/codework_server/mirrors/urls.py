"""Which git URLs the daemon fetches from, and for whom."""

from __future__ import annotations

import posixpath
import re
from collections.abc import Sequence
from dataclasses import dataclass
from urllib.parse import unquote

from codework_protocol.errors import Forbidden, InvalidParams

from ..config import Policy
from ..principal import current, matches, not_granted
from ..sandboxes.real.planning import check_root

_HOST = r"(?:[A-Za-z0-9][A-Za-z0-9._-]*|\[[0-9A-Fa-f:]+\])"
_LOGIN = r"(?:\w[\w.-]*@)?"
_PATH = r"[^\x00-\x20\x7f?#\\]"
_FORMS = {
    "https": rf"(https://{_HOST}(?::\d+)?/)({_PATH}+)",
    "http": rf"(http://{_HOST}(?::\d+)?/)({_PATH}+)",
    "git": rf"(git://{_HOST}(?::\d+)?/)({_PATH}+)",
    "ssh": rf"(ssh://{_LOGIN}{_HOST}(?::\d+)?/|{_LOGIN}{_HOST}:(?!:|//))((?!-){_PATH}+)",
    "file": r"(file://|)(/[^\x00-\x1f\x7f]+)",
}
"""By git's name for the transport. The others, such as `ext::`, can run a program."""
_CLIMBING = re.compile(r"(^|/)\.\.?([/;]|$)|%(2[ef5]|5c)", re.IGNORECASE)


@dataclass(frozen=True, slots=True)
class GitUrl:
    text: str
    transport: str
    server: str
    """All that comes before the path."""
    path: str
    """Without a last slash or `.git`, which name the same repository."""

    @property
    def key(self) -> str:
        return self.server + self.path

    @property
    def name(self) -> str:
        return self.path.rpartition("/")[2]

    def is_among(self, patterns: list[str]) -> bool:
        """`*` matches only within the path. Alone, it is any URL with a transport that is encrypted."""
        if "*" in patterns and self.transport in ("https", "ssh"):
            return True
        return any(
            each.server == self.server
            and (
                each.path == self.path or (matches(self.path, each.path) and not _CLIMBING.search(self.path))
            )
            for each in filter(None, map(_parse, patterns))
        )


def _parse(text: str) -> GitUrl | None:
    for transport, form in _FORMS.items():
        if found := re.fullmatch(form, text, re.ASCII):
            return GitUrl(text, transport, found[1].lower(), found[2].rstrip("/").removesuffix(".git"))
    return None


def submodule_url(top: GitUrl, urls: Sequence[str], policy: Policy) -> GitUrl:
    """`urls` are those on the way to it. A repository's content cannot lead to the host's own files."""
    url = top
    for text in urls:
        if text.startswith(("./", "../")):
            text = url.server + posixpath.normpath(f"{url.path}/{text}")
        url = allowed_url(text, policy)
    if url.server != top.server and url.transport not in ("https", "ssh"):
        raise Forbidden(f"A submodule on another server needs https or ssh, unlike {url.text}.")
    return url


def allowed_url(text: str, policy: Policy) -> GitUrl:
    """No message shows a URL that was refused for its form, since it may hold a password."""
    if re.match(r"https?://[^/]*@|\w+://[^/]*:[^/]*@", text):
        raise InvalidParams(
            "`repository` must hold no name or password, which would be stored. Give the daemon's account "
            "a credential helper or an ssh key."
        )
    if (url := _parse(text)) is None:
        raise InvalidParams(
            "`repository` must be a git URL with the transport https, ssh, http, git or file, such as "
            "https://HOST/PATH or git@HOST:PATH."
        )
    if policy.repository_urls is not None and not url.is_among(policy.repository_urls):
        raise Forbidden(f"{text} is not among the `repository_urls` that the policy in config.toml allows.")
    granted = current().admin or url.is_among(current().account.policy.repositories or [])
    if url.transport == "file" and not (granted and url.server and policy.repository_roots is None):
        check_root(unquote(text.removeprefix("file://")) if url.server else text, policy)
    elif not granted:
        raise not_granted(f"The repository {text}", "repositories")
    return url
