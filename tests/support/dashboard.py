"""The dashboard as a process of its own on loopback, and a browser."""

import subprocess
import urllib.request
from contextlib import contextmanager

from playwright.sync_api import sync_playwright

from support.services import program
from support.site import COMMAND

# It ignores any proxy of the environment.
DIRECT = urllib.request.build_opener(urllib.request.ProxyHandler({}))


@contextmanager
def serving(folder, command=COMMAND):
    """Yields the line that it prints, less its first word."""
    arguments = [command, "serve", "--port", "0"]
    with subprocess.Popen(arguments, cwd=folder, stdout=subprocess.PIPE, text=True) as server:
        try:
            yield server.stdout.readline().removeprefix("Open ").strip()
        finally:
            server.terminate()


@contextmanager
def browser_page(width, **options):
    """Its `faults` are the errors of its console, and the requests that left the machine."""
    with sync_playwright() as playwright:
        flags = ["--disable-gpu", "--disable-quic", "--disable-background-networking"]
        browser = playwright.chromium.launch(executable_path=program("chromium"), args=flags)
        page = browser.new_page(viewport={"width": width, "height": 900}, **options)
        page.faults = []
        page.on("console", lambda said: said.type == "error" and page.faults.append(said.text))
        page.on("pageerror", lambda error: page.faults.append(error))
        page.on("request", lambda sent: "//127.0.0.1:" in sent.url or page.faults.append(sent.url))
        page.set_default_timeout(120_000)
        yield page
        browser.close()
