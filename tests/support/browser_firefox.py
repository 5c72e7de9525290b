"""Headless Firefox, for tests/support/browser."""
import base64
import json
import os
import socket
import struct
import sys
import time

KEYS = {"Backspace": "\ue003", "Tab": "\ue004", "Enter": "\ue006", "Shift": "\ue008",
        "Control": "\ue009", "Alt": "\ue00a", "Escape": "\ue00c", "PageUp": "\ue00e",
        "PageDown": "\ue00f", "End": "\ue010", "Home": "\ue011", "ArrowLeft": "\ue012",
        "ArrowUp": "\ue013", "ArrowRight": "\ue014", "ArrowDown": "\ue015", "Delete": "\ue017",
        "Meta": "\ue03d"}
# Nothing is to be reached but the test's own ports.
PREFERENCES = {
    "network.dns.disabled": True, "network.trr.mode": 5, "network.proxy.type": 0,
    "services.settings.server": "data:,#remote-settings-dummy/v1",
    "browser.region.network.url": "", "browser.startup.page": 0,
    **dict.fromkeys("""network.captive-portal-service.enabled network.connectivity-service.enabled
        app.update.enabled app.normandy.enabled extensions.update.enabled
        dom.push.connection.enabled
        extensions.getAddons.cache.enabled extensions.systemAddon.update.enabled
        datareporting.policy.dataSubmissionEnabled datareporting.healthreport.uploadEnabled
        browser.safebrowsing.malware.enabled browser.safebrowsing.phishing.enabled
        browser.newtabpage.enabled media.gmp-manager.updateEnabled network.prefetch-next
        general.smoothScroll""".split(), False)}


class WebSocket:
    """As much of a client as one trusted server needs: text, in whole frames."""

    def __init__(self, port):
        self.stream = socket.create_connection(("127.0.0.1", port)).makefile("rwb")
        key = base64.b64encode(os.urandom(16)).decode()
        self.stream.write(f"GET /session HTTP/1.1\r\nHost: 127.0.0.1:{port}\r\n"
                          "Upgrade: websocket\r\nConnection: Upgrade\r\n"
                          f"Sec-WebSocket-Version: 13\r\nSec-WebSocket-Key: {key}\r\n\r\n".encode())
        self.stream.flush()
        while self.stream.readline().strip():
            pass

    def send(self, data):
        size = (struct.pack("!B", 0x80 | len(data)) if len(data) < 126
                else struct.pack("!BH", 0xfe, len(data)))
        self.stream.write(b"\x81" + size + b"\xff" * 4 + bytes(byte ^ 0xff for byte in data))
        self.stream.flush()

    def receive(self):
        if len(head := self.stream.read(2)) < 2:
            sys.exit("Firefox has exited; see its log")
        size = head[1]
        if size >= 126:
            size = int.from_bytes(self.stream.read(2 if size == 126 else 8), "big")
        return self.stream.read(size)


class Browser:
    """WebDriver BiDi."""

    def __init__(self, folder):
        program, profile = os.environ["BROWSER_BIN"], f"{folder}/profile"
        os.mkdir(profile)
        with open(f"{profile}/user.js", "w") as file:
            for name, value in PREFERENCES.items():
                print(f'user_pref("{name}", {json.dumps(value)});', file=file)
        argv = [program, "--headless", "--no-remote", "--profile", profile,
                "--remote-debugging-port", "0", "about:blank"]
        environment = {**os.environ, "MOZ_DISABLE_NONLOCAL_CONNECTIONS": "1"}
        self.pid = os.posix_spawnp(program, argv, environment, setsid=True, file_actions=[
            (os.POSIX_SPAWN_OPEN, 0, os.devnull, os.O_RDONLY, 0),
            (os.POSIX_SPAWN_OPEN, 1, f"{folder}/log", os.O_WRONLY | os.O_CREAT, 0o600),
            (os.POSIX_SPAWN_DUP2, 1, 2)])
        self.socket = WebSocket(self.await_port(f"{profile}/WebDriverBiDiServer.json"))
        self.count, self.tab, self.errors = 0, None, []
        self.call("session.new",
                  capabilities={"alwaysMatch": {"unhandledPromptBehavior": "accept"}})
        self.call("session.subscribe", events=["log.entryAdded"])

    def await_port(self, path):
        while os.waitpid(self.pid, os.WNOHANG)[0] == 0:
            try:
                with open(path) as file:
                    return json.load(file)["ws_port"]
            except (OSError, ValueError):
                time.sleep(0.05)
        sys.exit("Firefox has exited; see its log")

    def close(self):
        os.killpg(self.pid, 9)
        os.waitpid(self.pid, 0)

    def call(self, method, **params):
        self.count += 1
        command = {"id": self.count, "method": method, "params": params}
        self.socket.send(json.dumps(command).encode())
        while (message := json.loads(self.socket.receive())).get("id") != self.count:
            entry = message.get("params", {})
            if entry.get("type") == "javascript" and entry.get("stackTrace", {}).get("callFrames"):
                self.errors.append(entry["text"])
        if "error" in message:
            raise RuntimeError(message["message"])
        return message["result"]

    def evaluate(self, expression, in_frame=False):
        context = self.tab
        if in_frame:
            frames = self.call("browsingContext.getTree", root=context)["contexts"][0]["children"]
            if not frames:
                raise RuntimeError("the page has no frame")
            context = frames[0]["context"]
        reply = self.call("script.evaluate", expression=expression, awaitPromise=True,
                          target={"context": context}, serializationOptions={"maxDomDepth": 0})
        if "exceptionDetails" in reply:
            raise RuntimeError(reply["exceptionDetails"]["text"])
        return plain(reply["result"])

    def new_tab(self):
        return self.call("browsingContext.create", type="tab")["context"]

    def use(self, tab):
        self.tab = tab
        self.call("browsingContext.activate", context=tab)

    def leave(self):
        pass

    def navigate(self, url):
        self.call("browsingContext.navigate", context=self.tab, url=url, wait="complete")

    def resize(self, width, height):
        self.call("browsingContext.setViewport", context=self.tab,
                  viewport={"width": width, "height": height})

    def scheme(self, name):
        pass

    def act(self, device, *actions):
        self.call("input.performActions", context=self.tab,
                  actions=[{"type": device, "id": device, "actions": actions}])

    def click(self, x, y):
        self.act("pointer", {"type": "pointerMove", "x": int(x), "y": int(y)},
                 {"type": "pointerDown", "button": 0}, {"type": "pointerUp", "button": 0})

    def wheel(self, x, y, pixels):
        self.act("wheel", {"type": "scroll", "x": int(x), "y": int(y),
                           "deltaX": 0, "deltaY": pixels})

    def press(self, key, held):
        keys = [KEYS.get(name, name) for name in (*held, key)]
        self.act("key", *({"type": "keyDown", "value": value} for value in keys),
                 *({"type": "keyUp", "value": value} for value in reversed(keys)))

    def picture(self):
        return self.call("browsingContext.captureScreenshot", context=self.tab)["data"]


def plain(remote):
    """A value as JSON would give it."""
    kind, value = remote["type"], remote.get("value")
    if kind == "array":
        return [plain(item) for item in value]
    if kind == "object":
        return {key: plain(item) for key, item in value or []}
    return value if kind in ("string", "number", "boolean", "null", "undefined") else {}
