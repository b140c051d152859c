"""The real card behind `Backend.NPU`."""

from __future__ import annotations

from jumar import settings
from jumar.chips import Arch, chip_named
from jumar.device import Card, CardError, open_card


def checked_card() -> Card:
    """The card, whose chip becomes the chosen one. One of another family than the script named is refused."""
    card = open_card()
    named = chip_named(settings.choices.script_chip or card.chip.name)
    if named.arch is not card.chip.arch and {named.arch, card.chip.arch} != {Arch.A2, Arch.A3}:
        raise CardError(f"set_platform names {named.name}, but the card is {card.soc_name}; name that, or no chip")
    settings.choices.script_chip = card.chip.name
    return card
