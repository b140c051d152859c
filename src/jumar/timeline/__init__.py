"""Estimates of a launch's time on the chip, from its events."""

from jumar.timeline.results import Launch
from jumar.timeline.session import Profile, profile

__all__ = ["Launch", "Profile", "profile"]
