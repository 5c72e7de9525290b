"""Headless Chromium, for tests/support/browser."""
import json
import os
import sys

MODIFIERS = {"Alt": 1, "Control": 2, "Meta": 4, "Shift": 8}
KEY_CODES = {"Backspace": 8, "Tab": 9, "Enter": 13, "Escape": 27, "PageUp": 33, "PageDown": 34,
             "End": 35, "Home": 36, "ArrowLeft": 37, "ArrowUp": 38, "ArrowRight": 39,
             "ArrowDown": 40, "Delete": 46}
FLAGS = """--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking
    --disable-component-update --disable-sync --disable-extensions --disable-dev-shm-usage
    --no-proxy-server --remote-debugging-pipe --disable-site-isolation-trials
    --disable-back-forward-cache --disable-features=IsolateSandboxedIframes""".split()


class Browser:
    """The DevTools protocol, over descriptors 3 and 4. Chromium exits when they close."""

    def __init__(self, folder):
        program = os.environ.get("BROWSER_BIN", "chromium")
        argv = [program, *FLAGS, *os.environ.get("BROWSER_FLAG", "").split(),
                f"--user-data-dir={folder}/profile",
                "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE localhost, EXCLUDE 127.0.0.1",
                *(["--no-sandbox"] if os.geteuid() == 0 else []), "about:blank"]
        its_input, self.commands = os.pipe()
        self.replies, its_output = os.pipe()
        self.pid = os.posix_spawnp(program, argv, os.environ, setsid=True, file_actions=[
            (os.POSIX_SPAWN_OPEN, 0, os.devnull, os.O_RDONLY, 0),
            (os.POSIX_SPAWN_OPEN, 1, f"{folder}/log", os.O_WRONLY | os.O_CREAT, 0o600),
            (os.POSIX_SPAWN_DUP2, 1, 2),
            (os.POSIX_SPAWN_DUP2, its_input, 3), (os.POSIX_SPAWN_DUP2, its_output, 4)])
        os.close(its_input)
        os.close(its_output)
        self.unread, self.count, self.session = b"", 0, None
        self.contexts, self.errors = {}, []

    def close(self):
        os.killpg(self.pid, 9)
        os.waitpid(self.pid, 0)

    def send(self, method, **params):
        self.count += 1
        message = {"id": self.count, "method": method, "params": params}
        if self.session:
            message["sessionId"] = self.session
        os.write(self.commands, json.dumps(message).encode() + b"\0")
        return self.count

    def receive(self):
        while b"\0" not in self.unread:
            more = os.read(self.replies, 1 << 20)
            if not more:
                sys.exit("Chromium has exited; see its log")
            self.unread += more
        text, self.unread = self.unread.split(b"\0", 1)
        return json.loads(text)

    def note(self, event, params):
        if event == "Runtime.executionContextCreated" and params["context"]["auxData"]["isDefault"]:
            self.contexts[params["context"]["auxData"]["frameId"]] = params["context"]["id"]
        elif event == "Runtime.exceptionThrown":
            self.errors.append(describe(params["exceptionDetails"]))
        elif event == "Page.javascriptDialogOpening":
            self.send("Page.handleJavaScriptDialog", accept=True)

    def call(self, method, **params):
        number = self.send(method, **params)
        while (message := self.receive()).get("id") != number:
            self.note(message.get("method"), message.get("params"))
        if "error" in message:
            raise RuntimeError(message["error"]["message"])
        return message["result"]

    def evaluate(self, expression, in_frame=False):
        where = {}
        if in_frame:
            frames = self.call("Page.getFrameTree")["frameTree"].get("childFrames")
            if not frames or frames[0]["frame"]["id"] not in self.contexts:
                raise RuntimeError("the page has no frame")
            where["contextId"] = self.contexts[frames[0]["frame"]["id"]]
        reply = self.call("Runtime.evaluate", expression=expression, returnByValue=True,
                          awaitPromise=True, **where)
        if "exceptionDetails" in reply:
            raise RuntimeError(describe(reply["exceptionDetails"]))
        return reply["result"].get("value")

    def new_tab(self):
        self.session = None
        target = self.call("Target.createTarget", url="about:blank")
        self.session = self.call("Target.attachToTarget", flatten=True, **target)["sessionId"]
        self.call("Page.enable")
        self.call("Runtime.enable")
        return self.session

    def use(self, tab):
        self.session = tab
        self.call("Page.bringToFront")
        self.call("Emulation.setFocusEmulationEnabled", enabled=True)

    def leave(self):
        self.call("Emulation.setFocusEmulationEnabled", enabled=False)

    def navigate(self, url):
        if reason := self.call("Page.navigate", url=url).get("errorText"):
            raise RuntimeError(reason)

    def resize(self, width, height):
        self.call("Emulation.setDeviceMetricsOverride", width=width, height=height,
                  deviceScaleFactor=1, mobile=False)

    def scheme(self, name):
        self.call("Emulation.setEmulatedMedia",
                  features=[{"name": "prefers-color-scheme", "value": name}])

    def click(self, x, y):
        for kind in "mouseMoved", "mousePressed", "mouseReleased":
            self.call("Input.dispatchMouseEvent", type=kind, x=x, y=y, clickCount=1,
                      button="none" if kind == "mouseMoved" else "left")

    def wheel(self, x, y, pixels):
        self.call("Input.dispatchMouseEvent", type="mouseWheel", x=x, y=y, deltaX=0, deltaY=pixels)

    def press(self, key, held):
        code = KEY_CODES.get(key, ord(key.upper()) if key.isascii() and key.isalnum()
                             and len(key) == 1 else 0)
        text = "\r" if key == "Enter" else key if len(key) == 1 else ""
        event = {"key": key, "modifiers": sum(MODIFIERS[name] for name in held),
                 "windowsVirtualKeyCode": code}
        self.call("Input.dispatchKeyEvent", type="keyDown",
                  text="" if set(held) - {"Shift"} else text, **event)
        self.call("Input.dispatchKeyEvent", type="keyUp", **event)

    def picture(self):
        return self.call("Page.captureScreenshot")["data"]


def describe(details):
    return details.get("exception", {}).get("description", details["text"])
