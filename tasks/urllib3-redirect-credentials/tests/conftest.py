"""Servers on loopback, in the grader's process, so that a submission cannot misreport what it sent."""

from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread
from urllib.parse import parse_qsl, urlencode, urlsplit

import pytest


class Handler(BaseHTTPRequestHandler):
    def answer(self):
        self.rfile.read(int(self.headers.get("Content-Length", 0)) if self.command == "POST" else 0)
        self.server.seen.append(self.headers)
        query = dict(parse_qsl(urlsplit(self.path).query))
        self.send_response(int(query.get("status", 200)))
        if "to" in query:
            self.send_header("Location", query["to"])
        self.send_header("Content-Length", "0")
        self.end_headers()

    do_GET = do_POST = answer

    def log_message(self, *_):
        pass


class Site(ThreadingHTTPServer):
    def __init__(self, host, port=0):
        super().__init__((host, port), Handler)
        self.seen = []
        self.url = f"http://{host}:{self.server_port}/"
        Thread(target=self.serve_forever, args=[0.01], daemon=True).start()

    def redirect(self, to, status=302):
        return f"{self.url}?{urlencode({'to': to, 'status': status})}"


@pytest.fixture(scope="module")
def running_sites():
    home = Site("127.0.0.1")
    sites = {"home": home, "other-port": Site("127.0.0.1"), "other-host": Site("127.0.0.2", home.server_port)}
    yield sites
    for site in sites.values():
        site.shutdown()
        site.server_close()


@pytest.fixture
def sites(running_sites):
    for site in running_sites.values():
        site.seen.clear()
    return running_sites
