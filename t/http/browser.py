"""Opens pages in Chromium at the size of a laptop and of a phone, and fails if any overflows.

Usage: browser.py NAME=URL...

For each it writes NAME.txt, the text that the laptop shows, and NAME.top, the part of it on the
first screen. A URL may be followed by a space and a script, whose value is written to NAME.out.
With $SCREENSHOTS set, it saves pictures in that folder.
"""

import base64
import fcntl
import json
import os
import subprocess
import sys
from pathlib import Path

LAPTOP, PHONE = (1280, 800), (390, 844)

FAULTS = """(() => {
  const faults = [], shown = e => e.getClientRects().length > 0;
  const all = (selector, root = document) => [...root.querySelectorAll(selector)].filter(shown);
  for (const box of all('html, .card'))
    if (box.scrollWidth > box.clientWidth) faults.push('too wide: ' + box.textContent.slice(0, 80));
  for (const chart of all('svg')) {
    const edge = chart.getBoundingClientRect(), texts = all('text', chart);
    const boxes = texts.map(text => text.getBoundingClientRect());
    if (edge.width < 0.9 * chart.viewBox.baseVal.width) faults.push('shrunk: ' + chart.ariaLabel);
    boxes.forEach((a, i) => {
      if (a.left < edge.left - 1 || a.right > edge.right + 1 || a.bottom > edge.bottom + 1)
        faults.push('cut off: ' + texts[i].textContent);
      if (boxes.slice(0, i).some(b => a.left < b.right && b.left < a.right &&
                                      a.top + 2 < b.bottom && b.top + 2 < a.bottom))
        faults.push('overlaps: ' + texts[i].textContent);
    });
  }
  for (const name of all('td:first-child a'))
    if (name.textContent.length <= 30 && name.getClientRects().length > 1)
      faults.push('broken: ' + name.textContent);
  return faults;
})()"""

FIRST_SCREEN = """[...document.querySelectorAll('h1, h2, p, li, .figures > div')]
  .filter(e => e.getBoundingClientRect().bottom <= innerHeight && e.innerText)
  .map(e => e.innerText.replace(/\\s+/g, ' ')).join('\\n')"""


class Browser:
    """Chromium's DevTools protocol, over the pipes that it expects as descriptors 3 and 4."""

    def __init__(self):
        (its_input, to_it), (from_it, its_output) = os.pipe(), os.pipe()
        ends = [fcntl.fcntl(end, fcntl.F_DUPFD_CLOEXEC, 5) for end in (its_input, its_output)]
        self.process = subprocess.Popen(
            ["chromium", "--headless", "--disable-gpu", "--disable-quic", "--no-first-run",
             "--disable-background-networking", "--disable-component-update", "--disable-sync",
             "--no-proxy-server", "--hide-scrollbars", "--remote-debugging-pipe",
             f"--user-data-dir={Path.cwd()}/browser", *(["--no-sandbox"] if os.geteuid() == 0 else []),
             "about:blank"],
            preexec_fn=lambda: (os.dup2(ends[0], 3), os.dup2(ends[1], 4)),
            close_fds=False, stderr=Path("browser.log").open("a"))
        for end in (its_input, its_output, *ends):
            os.close(end)
        self.to_it, self.from_it, self.unread, self.events = to_it, from_it, b"", set()
        self.session = {}
        target = self.call("Target.createTarget", url="about:blank")
        self.session = self.call("Target.attachToTarget", flatten=True, **target)
        self.call("Page.enable")

    def receive(self):
        while b"\0" not in self.unread:
            self.unread += os.read(self.from_it, 1 << 20) or sys.exit(Path("browser.log").read_text())
        message, self.unread = self.unread.split(b"\0", 1)
        message = json.loads(message)
        self.events.add(message.get("method"))
        return message

    def call(self, method, **params):
        request = {"id": 1, "method": method, "params": params, **self.session}
        os.write(self.to_it, json.dumps(request).encode() + b"\0")
        while "id" not in (message := self.receive()):
            pass
        return message["result"]

    def open(self, url):
        self.events.clear()
        if failure := self.call("Page.navigate", url=url).get("errorText"):
            sys.exit(f"{url}: {failure}")
        while "Page.loadEventFired" not in self.events:
            self.receive()

    def resize(self, size):
        self.call("Emulation.setDeviceMetricsOverride", width=size[0], height=size[1],
                  deviceScaleFactor=1, mobile=False)

    def evaluate(self, script):
        answer = self.call("Runtime.evaluate", expression=script, returnByValue=True, awaitPromise=True)
        if "exceptionDetails" in answer:
            sys.exit(answer["result"]["description"])
        return answer["result"].get("value")

    def photograph(self, path, width):
        whole = {"x": 0, "y": 0, "width": width, "scale": 1,
                 "height": self.evaluate("document.documentElement.scrollHeight")}
        picture = self.call("Page.captureScreenshot", clip=whole, captureBeyondViewport=True)
        path.write_bytes(base64.b64decode(picture["data"]))

    def close(self):
        os.close(self.to_it)
        self.process.wait()


def inspect(browser, name, url, script):
    faults = []
    browser.open(url)
    for size in (PHONE, LAPTOP):
        browser.resize(size)
        faults += [f"{name} at {size[0]} px: {fault}" for fault in browser.evaluate(FAULTS)]
        if folder := os.environ.get("SCREENSHOTS"):
            browser.photograph(Path(folder, f"{name}-{size[0]}.png"), size[0])
    Path(f"{name}.txt").write_text(browser.evaluate("document.body.innerText").replace("\t", " | "))
    Path(f"{name}.top").write_text(browser.evaluate(FIRST_SCREEN))
    if script:
        Path(f"{name}.out").write_text(str(browser.evaluate(script)))
    return faults


def main():
    browser, faults = Browser(), []
    try:
        for page in sys.argv[1:]:
            name, _, rest = page.partition("=")
            url, _, script = rest.partition(" ")
            faults += inspect(browser, name, url, script)
    finally:
        browser.close()
    sys.exit("\n".join(faults) or None)


main()
