"""The sanitizer's observer, with the checks of numerics beside its own."""

from __future__ import annotations

from jumar.sanitizer.checker import Checker
from jumar.sanitizer.numerics.atomics import UnorderedAdds, adding_sites
from jumar.sanitizer.numerics.following import Follower
from jumar.sim.run.launch import Launch
from jumar.sim.run.observers import Watch


class NumericChecker(Checker):
    is_numeric = True

    def begin(self, launch: Launch) -> Watch:
        if Follower not in launch.shared:
            launch.shared[Follower] = True
            launch.watches.append(Follower(launch))
            if (sites := adding_sites(launch)).any():
                launch.watches.append(UnorderedAdds(launch, sites))
        return super().begin(launch)
