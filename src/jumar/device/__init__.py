"""A real card: the vendor's compiler and its ACL runtime. None of this has run on hardware."""

from jumar.device.card import Card, open_card
from jumar.device.errors import AclError, CardError, CompilerError
from jumar.device.launching import CardKernel

__all__ = ["AclError", "Card", "CardError", "CardKernel", "CompilerError", "open_card"]
