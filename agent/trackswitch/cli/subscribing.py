"""The options of the commands that subscribe."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from cyclopts import Parameter

from trackswitch.subscribe import Access, Subscriber


@Parameter(name="*", group="Connection")
@dataclass(frozen=True, kw_only=True)
class SubscriberOptions:
    bind: tuple[str, ...] = ()
    """Listen here for daemons that connect out."""
    keys: Path | None = None
    """A folder that `trackswitch keys` made."""
    key_name: str | None = None
    """Your key, where the folder holds several secret ones."""
    insecure: bool = False
    """Allow --bind beyond this machine with no keys."""

    @property
    def access(self) -> Access:
        return Access(self.keys, self.key_name, self.insecure)

    def open(
        self, endpoints: Sequence[str], topics: Iterable[str] = ("",), resume: Mapping[str, int] | None = None
    ) -> Subscriber:
        return Subscriber(endpoints, bind=self.bind, topics=topics, access=self.access, resume=resume)
