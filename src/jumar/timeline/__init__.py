"""Estimates of a launch's time on the chip, from its events."""

from jumar.timeline.results import Launch
from jumar.timeline.session import Profile, profile
from jumar.timeline.tuning import Ranking, tune

__all__ = ["Launch", "Profile", "Ranking", "profile", "tune"]
