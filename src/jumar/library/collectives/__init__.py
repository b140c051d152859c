"""The records of HCCL. Their bodies hand each call to the collective server, `jumar.hccl`."""
