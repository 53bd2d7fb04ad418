"""Messages about what runs have used and cost."""

from typing import Annotated, Literal

from msgspec import Meta

from .base import Params, Result
from .events import Usage

Day = Annotated[str, Meta(pattern=r"^[0-9]{4}-(0[1-9]|1[0-2])-(0[1-9]|[12][0-9]|3[01])$(?!\n)")]


class GetUsage(Params, kw_only=True):
    by: Literal["day", "model", "repository", "label", "user"] = "day"
    since: Day | None = None
    """The first day that counts, as YYYY-MM-DD in UTC."""
    until: Day | None = None
    """The last day that counts."""
    user: str | None = None
    """Only this user's runs."""
    labels: dict[str, str] = {}
    """Only the runs that have all of these."""


class UsageGroup(Result, kw_only=True):
    key: str | None
    """The day, model, repository, user or `KEY=VALUE` label. Null for runs that have none."""
    runs: int
    usage: Usage


class UsageReport(Result, kw_only=True):
    groups: list[UsageGroup]
    """Sorted by key. A run with several labels is in the group of each."""
    runs: int
    """How many runs used tokens."""
    total: Usage
