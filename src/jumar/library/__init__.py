"""The vendor's software on top of the chip: calls whose bodies issue many instructions."""
