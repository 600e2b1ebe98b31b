"""Drives a headless browser as a user would: Chromium by DevTools, Firefox by WebDriver BiDi."""
import atexit
import base64
import fcntl
import json
import os
import select
import shutil
import socket
import struct
import subprocess
from pathlib import Path

from harness import DEADLINE, wait_until

KEYS = {"Enter": ("\ue006", 13), "Escape": ("\ue00c", 27), "Control": ("\ue009", 17)}


class Browser:
    """One tab. `problems` collects what its console would show, and `requests` what it loads.

    A subclass gives read, write, note, evaluate, navigate, reload, resize and the kinds of input.
    """

    def __init__(self):
        self.last_id, self.session, self.problems, self.requests = 0, {}, [], []

    def start(self, folder, *command, **popen):
        self.process = subprocess.Popen(
            command, env={"PATH": os.environ["PATH"], "HOME": str(folder), "TMPDIR": str(folder)},
            stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL, **popen)
        atexit.register(self.process.kill)  # in case it fails before close()

    def call(self, method, **params):
        self.last_id += 1
        request = {"id": self.last_id, "method": method, "params": params, **self.session}
        self.write(json.dumps(request).encode())
        while (message := json.loads(self.read())).get("id") != self.last_id:
            self.note(message.get("method"), message.get("params"))
        if "error" in message:
            raise AssertionError(f"{method}: {message}")
        return message["result"]

    def open(self, url):
        """Loads the page afresh, even if it is the one that is open."""
        if self.evaluate("location.href").split("#")[0] == url.split("#")[0]:
            self.navigate("about:blank")
        self.navigate(url)

    def settle(self):
        """Waits until what the page has asked to draw is drawn."""
        self.evaluate("new Promise(r => requestAnimationFrame(() => requestAnimationFrame(r)))")

    def texts(self, selector):
        return self.evaluate(
            f"[...document.querySelectorAll({json.dumps(selector)})].map(e => e.textContent)")

    def text(self, selector):
        return "".join(self.texts(selector))

    def wait_for(self, selector, text):
        wait_until(lambda: text in self.text(selector), f"'{text}' in {selector}")
        self.settle()

    def cells(self, selector):
        """The text of each cell in the bodies of the matching tables, row by row."""
        return self.evaluate(
            f"[...document.querySelectorAll({json.dumps(selector + ' tbody tr')})]"
            ".map(row => [...row.cells].map(cell => cell.textContent))")

    def box(self, selector):
        return self.evaluate(
            f"(e => (e.scrollIntoView({{block: 'nearest'}}), e.getBoundingClientRect().toJSON()))"
            f"(document.querySelector({json.dumps(selector)}))")

    def point(self, selector, offset=None):
        """An element's middle, or an offset from its corner."""
        box = self.box(selector)
        x, y = offset or (box["width"] / 2, box["height"] / 2)
        return round(box["x"] + x), round(box["y"] + y)

    def drag(self, start, end):
        self.pointer(start, "down", end, "up")
        self.settle()

    def click(self, selector, offset=None, times=1):
        self.pointer(self.point(selector, offset), *times * ["down", "up"])
        self.settle()

    def enter(self, selector, text):
        """Types over what a box holds, and presses Enter."""
        self.evaluate("(e => (e.focus(), e.select()))"
                      f"(document.querySelector({json.dumps(selector)}))")
        self.press(*str(text), "Enter")

    def value(self, selector):
        return self.evaluate(f"document.querySelector({json.dumps(selector)}).value")

    def choose(self, selector, value):
        self.evaluate(
            f"(e => (e.value = {json.dumps(value)}, e.dispatchEvent(new Event('change'))))"
            f"(document.querySelector({json.dumps(selector)}))")
        self.settle()


class Chromium(Browser):
    PROGRAM = os.environ.get("CHROMIUM") or shutil.which("chromium")
    FLAGS = ["--headless", "--remote-debugging-pipe", "--disable-gpu", "--disable-quic",
             "--no-first-run", "--disable-background-networking", "--disable-component-update",
             "--disable-sync", "--host-resolver-rules=MAP * ~NOTFOUND"]

    def __init__(self, folder):
        super().__init__()
        commands, self.commands = os.pipe()
        self.replies, replies = os.pipe()

        def give_pipes():
            spares = [fcntl.fcntl(fd, fcntl.F_DUPFD_CLOEXEC, 5) for fd in (commands, replies)]
            os.dup2(spares[0], 3)
            os.dup2(spares[1], 4)

        flags = self.FLAGS + (["--no-sandbox"] if os.geteuid() == 0 else [])
        self.start(folder, self.PROGRAM, *flags, f"--user-data-dir={folder}/profile",
                   preexec_fn=give_pipes, close_fds=False)
        os.close(commands)
        os.close(replies)
        self.unread = b""
        tab = self.call("Target.createTarget", url="about:blank")
        self.session = self.call("Target.attachToTarget", flatten=True, **tab)
        for domain in ("Runtime", "Log", "Network"):
            self.call(f"{domain}.enable")

    def close(self):
        os.close(self.commands)  # which ends the browser
        self.process.wait(DEADLINE)
        os.close(self.replies)

    def read(self):
        while b"\0" not in self.unread:
            ready, _, _ = select.select([self.replies], [], [], DEADLINE)
            more = os.read(self.replies, 1 << 20) if ready else b""
            if not more:
                raise AssertionError("Chromium does not answer")
            self.unread += more
        message, self.unread = self.unread.split(b"\0", 1)
        return message

    def write(self, message):
        os.write(self.commands, message + b"\0")

    def note(self, event, params):
        if event in ("Runtime.exceptionThrown", "Runtime.consoleAPICalled", "Log.entryAdded"):
            self.problems.append(params)
        elif event == "Network.requestWillBeSent":
            self.requests.append(params["request"]["url"][:100])

    def evaluate(self, script):
        answer = self.call("Runtime.evaluate", expression=script, returnByValue=True,
                           awaitPromise=True)
        if "exceptionDetails" in answer:
            raise AssertionError(f"{script}: {answer['result']}")
        return answer["result"].get("value")

    def navigate(self, url):
        self.call("Page.navigate", url=url)

    def reload(self):
        before = self.evaluate("performance.timeOrigin")
        self.call("Page.reload")
        wait_until(lambda: self.evaluate("performance.timeOrigin") != before, "the reload")

    def cpu_seconds(self):
        """By process id, for each of the browser's processes."""
        session, self.session = self.session, {}
        processes = self.call("SystemInfo.getProcessInfo")["processInfo"]
        self.session = session
        return {process["id"]: process["cpuTime"] for process in processes}

    def resize(self, width, height):
        self.call("Emulation.setDeviceMetricsOverride", width=width, height=height,
                  deviceScaleFactor=1, mobile=False)

    def prefer(self, scheme):
        self.call("Emulation.setEmulatedMedia",
                  features=[{"name": "prefers-color-scheme", "value": scheme}])

    def pointer(self, *steps):
        """Each step is a point to move to, "down" or "up"."""
        clicks, held = 0, False
        for step in steps:
            if step in ("down", "up"):
                held = step == "down"
                clicks += held
                event = {"type": "mousePressed" if held else "mouseReleased", "button": "left",
                         "clickCount": clicks}
            else:
                x, y = step
                event = {"type": "mouseMoved", "button": "left" if held else "none"}
            self.call("Input.dispatchMouseEvent", x=x, y=y, buttons=int(held), **event)

    def wheel(self, x, y, distance):
        """With Ctrl held."""
        self.call("Input.dispatchMouseEvent", type="mouseWheel", x=x, y=y, deltaX=0,
                  deltaY=distance, modifiers=2)

    def press(self, *keys):
        for key in keys:
            event = {"key": key, "windowsVirtualKeyCode": KEYS[key][1] if key in KEYS else 0}
            self.call("Input.dispatchKeyEvent", type="keyDown", **event,
                      text={"Enter": "\r", "Escape": ""}.get(key, key))
            self.call("Input.dispatchKeyEvent", type="keyUp", **event)
        self.settle()

    def screenshot(self):
        return base64.b64decode(self.call("Page.captureScreenshot")["data"])


class Firefox(Browser):
    PROGRAM = os.environ.get("FIREFOX") or shutil.which("firefox-esr")
    PREFERENCES = {"network.dns.disabled": True, "network.proxy.type": 0,
                   "dom.ipc.processPrelaunch.enabled": False, "fission.autostart": False}

    def __init__(self, folder):
        super().__init__()
        Path(folder, "user.js").write_text("".join(
            f"user_pref({json.dumps(name)}, {json.dumps(value)});\n"
            for name, value in self.PREFERENCES.items()))
        self.start(folder, self.PROGRAM, "--headless", "--no-remote", "--profile", folder,
                   "--remote-debugging-port", "0", "about:blank")
        notice = Path(folder, "WebDriverBiDiServer.json")
        wait_until(lambda: self.process.poll() is not None or
                   notice.exists() and notice.read_text().strip().endswith("}"), "Firefox")
        self.connect(json.loads(notice.read_text())["ws_port"])
        self.call("session.new", capabilities={})
        # In the first tab, the address bar has the keyboard.
        self.tab = {"context": self.call("browsingContext.create", type="tab")["context"]}
        self.call("session.subscribe", events=["log.entryAdded", "network.beforeRequestSent"],
                  contexts=[self.tab["context"]])

    def connect(self, port):
        """Opens a WebSocket (RFC 6455), for which Python has no module of its own."""
        with socket.create_connection(("127.0.0.1", port), DEADLINE) as connection:
            self.stream = connection.makefile("rwb")
        self.stream.write(
            f"GET /session HTTP/1.1\r\nHost: 127.0.0.1:{port}\r\nUpgrade: websocket\r\n"
            f"Connection: Upgrade\r\nSec-WebSocket-Key: {'A' * 22}==\r\n"
            "Sec-WebSocket-Version: 13\r\n\r\n".encode())
        self.stream.flush()
        while self.stream.readline().strip():
            pass

    def close(self):
        self.call("browser.close")
        self.stream.close()
        self.process.wait(DEADLINE)

    def read(self):
        _, size = self.stream.read(2)
        if size >= 126:
            size = int.from_bytes(self.stream.read(2 if size == 126 else 8), "big")
        return self.stream.read(size)

    def write(self, message):
        size, mask = len(message), os.urandom(4)
        length = bytes([0x80 | size]) if size < 126 else struct.pack(">BH", 0x80 | 126, size)
        self.stream.write(b"\x81" + length + mask +
                          bytes(byte ^ mask[i % 4] for i, byte in enumerate(message)))
        self.stream.flush()

    def note(self, event, params):
        if event == "log.entryAdded":
            self.problems.append(params)
        elif event == "network.beforeRequestSent":
            self.requests.append(params["request"]["url"][:100])

    def evaluate(self, script):
        answer = self.call("script.evaluate", target=self.tab, awaitPromise=True,
                           expression=f"Promise.resolve({script}).then(JSON.stringify)")
        if "exceptionDetails" in answer:
            raise AssertionError(f"{script}: {answer['exceptionDetails']['text']}")
        return json.loads(answer["result"].get("value", "null"))

    def navigate(self, url):
        self.call("browsingContext.navigate", url=url, wait="complete", **self.tab)

    def reload(self):
        self.call("browsingContext.reload", wait="complete", **self.tab)

    def resize(self, width, height):
        self.call("browsingContext.setViewport", viewport={"width": width, "height": height},
                  **self.tab)

    def perform(self, kind, *actions):
        self.call("input.performActions", actions=[{"type": kind, "id": kind, "actions": actions}],
                  **self.tab)

    def pointer(self, *steps):
        self.perform("pointer", *(
            {"type": f"pointer{step.title()}", "button": 0} if step in ("down", "up")
            else {"type": "pointerMove", "x": step[0], "y": step[1]} for step in steps))
        self.call("input.releaseActions", **self.tab)  # so that the next click is a first one

    def wheel(self, x, y, distance):
        self.perform("key", {"type": "keyDown", "value": KEYS["Control"][0]})
        self.perform("wheel", {"type": "scroll", "x": x, "y": y, "deltaX": 0, "deltaY": distance})
        self.call("input.releaseActions", **self.tab)

    def press(self, *keys):
        self.perform("key", *({"type": kind, "value": KEYS[key][0] if key in KEYS else key}
                              for key in keys for kind in ("keyDown", "keyUp")))
        self.settle()

    def screenshot(self):
        return base64.b64decode(self.call("browsingContext.captureScreenshot", **self.tab)["data"])
