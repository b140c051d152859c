"""Headless Chromium, driven through its DevTools pipe, so that a page gets real mouse and key events."""

import base64
import json
import os
import shutil
import subprocess
from itertools import count

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
_FLAGS = (
    "--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking "
    "--disable-component-update --disable-sync --disable-smooth-scrolling --remote-debugging-pipe"
)
_CONTROL = 2
# Chromium reads commands from descriptor 3, and answers on 4.
_REDIRECT = "sh", "-c", 'exec "$@" 3<&0 4>&1 </dev/null >&2', "sh"


class Browser:
    """One tab. `problems` gathers what the page throws or logs, a breach of its content policy included."""

    def __init__(self, folder):
        as_root = ["--no-sandbox"] * (os.geteuid() == 0)
        command = [*_REDIRECT, CHROMIUM, *_FLAGS.split(), *as_root, f"--user-data-dir={folder}", "about:blank"]
        self._log = folder / "chromium.log"
        with self._log.open("w") as log:
            self._process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=log)
        self._ids, self._unread, self._session, self._is_loaded = count(1), b"", {}, False
        self.problems = []
        tab = self.send("Target.createTarget", url="about:blank")
        self._session = self.send("Target.attachToTarget", **tab, flatten=True)
        for domain in ("Page", "Runtime", "Log"):
            self.send(f"{domain}.enable")

    def close(self):
        """Chromium exits when its pipe closes."""
        try:
            self._process.communicate(timeout=60)
        finally:
            self._process.kill()

    def _receive(self):
        while b"\0" not in self._unread:
            more = self._process.stdout.read1()
            assert more, f"Chromium has exited:\n{self._log.read_text()}"
            self._unread += more
        text, _, self._unread = self._unread.partition(b"\0")
        message = json.loads(text)
        if message.get("method") in ("Runtime.exceptionThrown", "Runtime.consoleAPICalled", "Log.entryAdded"):
            self.problems.append(message["params"])
        self._is_loaded |= message.get("method") == "Page.loadEventFired"
        return message

    def send(self, method, **params):
        request = {"id": next(self._ids), "method": method, "params": params, **self._session}
        self._process.stdin.write(json.dumps(request).encode() + b"\0")
        self._process.stdin.flush()
        while (reply := self._receive()).get("id") != request["id"]:
            pass
        assert "error" not in reply, reply
        return reply["result"]

    def value_of(self, expression):
        reply = self.send("Runtime.evaluate", expression=expression, returnByValue=True, awaitPromise=True)
        assert "exceptionDetails" not in reply, reply
        return reply["result"].get("value")

    def _settle(self):
        """Input is handled, and its effects are painted, within two frames."""
        self.value_of("new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done)))")

    def resize(self, width, height, scale=1):
        self.send(
            "Emulation.setDeviceMetricsOverride", width=width, height=height, deviceScaleFactor=scale, mobile=False
        )
        self._settle()

    def prefer(self, colour_scheme):
        self.send("Emulation.setEmulatedMedia", features=[{"name": "prefers-color-scheme", "value": colour_scheme}])
        self._settle()

    def open(self, path):
        self._is_loaded = False
        self.send("Page.navigate", url=path.as_uri())
        while not self._is_loaded:
            self._receive()
        self._settle()

    def _mouse(self, kind, point, **details):
        self.send("Input.dispatchMouseEvent", type=f"mouse{kind}", x=point[0], y=point[1], **details)
        self._settle()

    def hover(self, point):
        self._mouse("Moved", point)

    def scroll(self, point, down):
        self._mouse("Wheel", point, deltaX=0, deltaY=down)

    def drag(self, start, *path, button="left"):
        self.hover(start)
        self._mouse("Pressed", start, button=button, clickCount=1)
        for point in path:
            self._mouse("Moved", point, button=button)
        self._mouse("Released", path[-1], button=button, clickCount=1)

    def click(self, point, times=1):
        for number in range(1, times + 1):
            for kind in ("Pressed", "Released"):
                self._mouse(kind, point, button="left", clickCount=number)

    def press(self, key, control=False):
        text = key if len(key) == 1 and not control else ""
        for kind in ("keyDown", "keyUp"):
            self.send("Input.dispatchKeyEvent", type=kind, key=key, text=text, modifiers=_CONTROL * control)
        self._settle()

    def screenshot(self):
        return base64.b64decode(self.send("Page.captureScreenshot")["data"])
