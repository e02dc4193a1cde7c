"""The system's Chromium and Firefox, driven by WebDriver's commands.

Firefox takes them over its own Marionette socket, since Debian has no geckodriver.
"""

import json
import os
import re
import socket
import subprocess
import time
import urllib.error
import urllib.request

from tests.support import tool

ELEMENT = "element-6066-11e4-a52e-4f735466cecf"
TAB, ENTER = "\ue004", "\ue007"
# Each command as Marionette names it, and as chromedriver does.
ROUTES = {
    "Navigate": "POST url",
    "Refresh": "POST refresh",
    "Back": "POST back",
    "ExecuteScript": "POST execute/sync",
    "FindElement": "POST element",
    "ElementClick": "POST element/{id}/click",
    "ElementSendKeys": "POST element/{id}/value",
    "PerformActions": "POST actions",
    "SetWindowRect": "POST window/rect",
    "TakeScreenshot": "GET screenshot",
    "Print": "POST print",
}


def until(look, seconds=60):
    deadline = time.monotonic() + seconds
    while not (found := look()):
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.03)
    return found


class Chromium:
    def __init__(self, folder, downloads):
        binary, self.downloads = tool("chromium", "chromium-browser", "google-chrome"), downloads
        log = folder / "driver.log"
        with log.open("w") as output:
            self.process = subprocess.Popen([tool("chromedriver"), "--port=0"], stdout=output)
        port = until(lambda: re.search(r"successfully on port (\d+)", log.read_text()))[1]
        flags = "headless disable-gpu disable-quic no-first-run disable-background-networking"
        flags += f" disable-component-update disable-sync user-data-dir={folder / 'profile'}"
        flags += " no-sandbox" if hasattr(os, "geteuid") and os.geteuid() == 0 else ""
        prefs = {
            "download.default_directory": str(downloads),
            "profile.default_content_setting_values.automatic_downloads": 1,
        }
        options = {"binary": binary, "args": [f"--{f}" for f in flags.split()], "prefs": prefs}
        self.address = f"http://127.0.0.1:{port}/session"
        wanted = {"capabilities": {"alwaysMatch": {"goog:chromeOptions": options}}}
        self.address += "/" + self._request("POST", "", wanted)["sessionId"]

    def _request(self, method, path, values):
        body = json.dumps(values).encode() if method == "POST" else None
        request = urllib.request.Request(self.address + path, body, method=method)
        try:
            with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(
                request
            ) as reply:
                return json.load(reply)["value"]
        except urllib.error.HTTPError as failure:
            raise AssertionError(json.load(failure)["value"]["message"]) from None

    def send(self, command, **values):
        method, path = ROUTES[command].split()
        return self._request(method, "/" + path.format(**values), values)

    def close(self):
        try:
            self._request("DELETE", "", None)
        finally:
            self.process.terminate()
            self.process.wait()


class Firefox:
    def __init__(self, folder, downloads):
        binary, self.downloads = tool("firefox-esr", "firefox"), downloads
        prefs = {
            "marionette.port": 0,
            "browser.download.folderList": 2,
            "browser.download.dir": str(downloads),
            "browser.download.alwaysOpenPanel": False,
            "network.dns.disabled": True,
        }
        lines = (f"user_pref({json.dumps(k)}, {json.dumps(v)});\n" for k, v in prefs.items())
        (folder / "user.js").write_text("".join(lines))
        command = [binary, "--headless", "--marionette", "--no-remote", "--profile", folder]
        quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        self.process = subprocess.Popen(command, **quiet)
        announced = folder / "MarionetteActivePort"
        port = until(lambda: announced.exists() and announced.read_text(), 180)
        with socket.create_connection(("127.0.0.1", int(port))) as connection:
            self.stream = connection.makefile("rwb")
        self._receive()
        self.send("NewSession")

    def _receive(self):
        length = b""
        while (byte := self.stream.read(1)) != b":":
            assert byte, "Firefox has gone"
            length += byte
        return json.loads(self.stream.read(int(length)))

    def send(self, command, **values):
        message = json.dumps([0, 1, f"WebDriver:{command}", values]).encode()
        self.stream.write(b"%d:%s" % (len(message), message))
        self.stream.flush()
        _, _, failure, answer = self._receive()
        assert not failure, failure["message"]
        return (answer or {}).get("value")

    def close(self):
        self.stream.close()
        self.process.terminate()
        self.process.wait()


class Desk:
    """The page, used as a supervisor would."""

    def __init__(self, browser, page):
        self.browser, self.page = browser, page
        self.reload()

    def reload(self):
        """Visits the page anew, as on another day."""
        self.browser.send("Navigate", url="about:blank")
        self.browser.send("Navigate", url=self.page.as_uri())

    def refresh(self):
        """Presses the browser's reload button."""
        self.browser.send("Refresh")
        until(lambda: self.script("return !document.body.ariaBusy"))

    def script(self, source, *arguments):
        return self.browser.send("ExecuteScript", script=source, args=list(arguments))

    def _find(self, selector):
        return self.browser.send("FindElement", using="css selector", value=selector)[ELEMENT]

    def click(self, selector):
        self.browser.send("ElementClick", id=self._find(selector))

    def double_click(self, selector):
        self.script("document.querySelector(arguments[0]).scrollIntoView()", selector)
        move = {"type": "pointerMove", "origin": {ELEMENT: self._find(selector)}, "x": 0, "y": 0}
        click = [{"type": kind, "button": 0} for kind in ("pointerDown", "pointerUp")]
        mouse = {"type": "pointer", "id": "m", "actions": [move, *click, *click]}
        self.browser.send("PerformActions", actions=[mouse])

    def drop(self, *files):
        source = """const dataTransfer = new DataTransfer();
            for (const [name, text] of arguments) dataTransfer.items.add(new File([text], name));
            const event = new Event("drop", {bubbles: true});
            document.body.dispatchEvent(Object.assign(event, {dataTransfer}));"""
        self.script(source, *([file.name, file.read_text("utf-8")] for file in files))

    def property(self, selector, name):
        return self.script(
            "return document.querySelector(arguments[0])[arguments[1]]", selector, name
        )

    def is_shown(self, selector):
        return self.script(
            "return document.querySelector(arguments[0])?.checkVisibility()", selector
        )

    def states(self):
        return self.script(
            "return [...document.querySelectorAll('#inbox .badge')].map(e => e.innerText)"
        )

    def type(self, selector, text):
        self.script("document.querySelector(arguments[0]).value = ''", selector)
        self.browser.send("ElementSendKeys", id=self._find(selector), text=str(text))

    def press(self, keys):
        steps = [{"type": kind, "value": key} for key in keys for kind in ("keyDown", "keyUp")]
        self.browser.send("PerformActions", actions=[{"type": "key", "id": "k", "actions": steps}])

    def text(self, selector):
        return self.script("return document.querySelector(arguments[0]).innerText", selector)

    def message(self, name):
        return until(lambda: self.text(f"#{name}-message"))

    def saved(self, action, into):
        """The file that `action` makes the browser save, moved into a folder."""
        action()
        downloads = self.browser.downloads

        def whole():
            files = list(downloads.iterdir())
            busy = any(f.name[0] == "." or f.suffix in (".crdownload", ".part") for f in files)
            return not busy and len(files) == 1 and files[0].stat().st_size and files[0]

        file = until(whole)
        return file.replace(into / file.name)

    def download(self, button, into):
        return self.saved(lambda: self.click(button), into)

    def make_key(self, passphrase, into):
        self.type("#new-passphrase", passphrase)
        self.type("#repeated-passphrase", passphrase)
        return self.download("#make-key button", into), self.download("#save-public", into)

    def open_key(self, file, passphrase=""):
        self.type("#key-file", file)
        self.type("#passphrase", passphrase)
        self.click("#open-key button")
        return self.message("key")

    def receive(self, *files):
        self.type("#packets", "\n".join(map(str, files)))
        until(lambda: self.script("return !document.getElementById('packets').value"))

    def open(self, file):
        self.receive(file)
        assert not self.text("#inbox-message")

        self.click("#inbox button")
