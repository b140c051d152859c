import importlib.util

import jumar

if importlib.util.find_spec("torch"):
    jumar.activate()
else:
    collect_ignore_glob = ["test_device*.py", "test_activation.py"]
