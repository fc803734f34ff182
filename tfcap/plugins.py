"""Architectures, backbones and metrics from other packages. docs/extending.md shows each.

A config or a run holds only a name. It is looked up among what the program has registered and what
installed packages declare, and is never itself imported.
"""

import dataclasses
from collections.abc import Callable, Collection
from importlib import metadata
from typing import Any

from tfcap.errors import TfcapError, suggest
from tfcap.schema.backbones import DEFAULT_WEIGHTS, REGIONS


@dataclasses.dataclass(frozen=True, eq=False)
class Registry:
    """What others have added of one `kind`. Their entry points are in the group `tfcap.KINDs`."""

    kind: str
    built_in: Collection[str] = ()
    _registered: dict[str, Callable[..., Any]] = dataclasses.field(default_factory=dict)

    def register(self, name: str, value: Callable[..., Any]) -> None:
        """Makes `value` known as `name` in this process."""
        if name in self.built_in:
            raise TfcapError(f"tfcap has its own {self.kind} '{name}'. Choose another name.")
        self._registered[name] = value

    def require(self, name: str) -> None:
        """Refuses an unknown name, and imports nothing."""
        if name not in self.built_in and name not in self._registered:
            self._declared(name)

    def __getitem__(self, name: str) -> Any:
        if name in self._registered:
            return self._registered[name]
        point = self._declared(name)
        try:
            return point.load()
        except (ImportError, AttributeError) as error:
            raise TfcapError(
                f"The {self.kind} '{name}' is declared as {point.value}, which does not load "
                f"({error}). Mend its package, or install it again."
            ) from error

    def _declared(self, name: str) -> metadata.EntryPoint:
        points = metadata.entry_points(group=f"tfcap.{self.kind}s")
        found = {one.value: one for one in points.select(name=name)}
        if len(found) > 1:
            raise TfcapError(
                f"The {self.kind} '{name}' could be {' or '.join(sorted(found))}. Uninstall one."
            )
        if not found:
            known = [*self.built_in, *self._registered, *sorted(points.names)]
            raise TfcapError(
                f"There is no {self.kind} '{name}'. {f'{suggest(name, known)} ' * bool(known)}"
                "If it comes from another package, install that."
            )
        return found.popitem()[1]


ARCHITECTURES = Registry("architecture", ("show_and_tell", "multi_encoder", "top_down"))
BACKBONES = Registry("backbone", (*DEFAULT_WEIGHTS, REGIONS))
METRICS = Registry("metric")

register_architecture = ARCHITECTURES.register
register_backbone = BACKBONES.register
register_metric = METRICS.register
