"""From a kernel's IR to Ascend C."""
