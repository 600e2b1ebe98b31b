"""Drives headless Chromium through the DevTools protocol, on a pair of pipes."""
import base64
import fcntl
import json
import os
import select
import shutil
import subprocess

from harness import DEADLINE, wait_until

CHROMIUM = os.environ.get("CHROMIUM") or shutil.which("chromium")
FLAGS = ["--headless", "--remote-debugging-pipe", "--disable-gpu", "--disable-quic",
         "--no-first-run", "--disable-background-networking", "--disable-component-update",
         "--disable-sync", "--host-resolver-rules=MAP * ~NOTFOUND"]
CTRL = 2


class Browser:
    """One tab. `problems` collects what its console would show, and `requests` what it loads."""

    def __init__(self, folder, size=(1440, 1200)):
        commands, self.commands = os.pipe()
        self.replies, replies = os.pipe()

        def give_pipes():
            spares = [fcntl.fcntl(fd, fcntl.F_DUPFD_CLOEXEC, 5) for fd in (commands, replies)]
            os.dup2(spares[0], 3)
            os.dup2(spares[1], 4)

        flags = FLAGS + (["--no-sandbox"] if os.geteuid() == 0 else [])
        self.process = subprocess.Popen(
            [CHROMIUM, *flags, f"--user-data-dir={folder}/profile"], preexec_fn=give_pipes,
            close_fds=False, env={**os.environ, "HOME": str(folder)}, stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
        os.close(commands)
        os.close(replies)
        self.unread, self.last_id, self.session = b"", 0, {}
        self.problems, self.requests = [], []
        tab = self.call("Target.createTarget", url="about:blank")
        self.session = self.call("Target.attachToTarget", flatten=True, **tab)
        for domain in ("Runtime", "Log", "Network"):
            self.call(f"{domain}.enable")
        self.resize(*size)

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
        return json.loads(message)

    def call(self, method, **params):
        self.last_id += 1
        request = {"id": self.last_id, "method": method, "params": params, **self.session}
        os.write(self.commands, json.dumps(request).encode() + b"\0")
        while (message := self.read()).get("id") != self.last_id:
            event = message.get("method")
            if event in ("Runtime.exceptionThrown", "Runtime.consoleAPICalled", "Log.entryAdded"):
                self.problems.append(message["params"])
            elif event == "Network.requestWillBeSent":
                self.requests.append(message["params"]["request"]["url"][:100])
        if "error" in message:
            raise AssertionError(f"{method}: {message['error']}")
        return message["result"]

    def evaluate(self, script):
        answer = self.call("Runtime.evaluate", expression=script, returnByValue=True,
                           awaitPromise=True)
        if "exceptionDetails" in answer:
            raise AssertionError(f"{script}: {answer['result']}")
        return answer["result"].get("value")

    def open(self, url):
        self.call("Page.navigate", url="about:blank")
        self.call("Page.navigate", url=url)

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

    def mouse(self, kind, x, y, **more):
        self.call("Input.dispatchMouseEvent", type=kind, x=x, y=y, **more)

    def drag(self, start, end):
        self.mouse("mouseMoved", *start)
        self.mouse("mousePressed", *start, button="left", buttons=1, clickCount=1)
        self.mouse("mouseMoved", *end, button="left", buttons=1)
        self.mouse("mouseReleased", *end, button="left", clickCount=1)
        self.settle()

    def click(self, selector, offset=None):
        """Clicks an element's middle, or at an offset from its corner."""
        box = self.box(selector)
        x, y = offset or (box["width"] / 2, box["height"] / 2)
        point = (box["x"] + x, box["y"] + y)
        self.drag(point, point)

    def choose(self, selector, value):
        self.evaluate(
            f"(e => (e.value = {json.dumps(value)}, e.dispatchEvent(new Event('change'))))"
            f"(document.querySelector({json.dumps(selector)}))")
        self.settle()

    def screenshot(self):
        return base64.b64decode(self.call("Page.captureScreenshot")["data"])
