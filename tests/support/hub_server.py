"""A loopback server with as much of the Hugging Face Hub's API as an upload needs, for one repository."""

import base64
import hashlib
import json
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import unquote, urlsplit

REPOSITORY = "lab/patching"
_API = f"/api/datasets/{REPOSITORY}"


class Hub(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.private = None
        self.commits, self.tags, self.large, self.requests = {}, {}, {}, []
        self.created_public_meanwhile = False
        self.refuses = None

    def create(self, private):
        self.private = private
        self.commit({".gitattributes": b"*.tar filter=lfs\n"})

    def commit(self, files):
        self.head = f"{len(self.commits) + 1:040x}"
        self.commits[self.head] = files

    def files(self, revision="main"):
        return self.commits[self.head if revision == "main" else self.tags.get(revision, revision)]

    @property
    def uploads(self):
        return [path for method, path in self.requests if method != "GET" and path != "/api/repos/create"]

    def answer(self, path, body):
        if self.refuses and self.refuses in path:
            return 403, {"error": "this token may not write here"}
        if path == "/api/repos/create":
            taken = self.private is not None or self.created_public_meanwhile
            if self.private is None:
                self.create(not taken and json.loads(body).get("visibility") == "private")
            return 409 if taken else 200, {"url": f"{self.url}/datasets/{REPOSITORY}"}
        if self.private is None:
            return 404, {"error": "no such repository"}
        if path.startswith(_API):
            verb, _, revision = path.removeprefix(_API).lstrip("/").partition("/")
            return 200, getattr(self, f"_{verb or 'info'}")(revision, body)
        return 200, self._transfer(path, body)

    def _transfer(self, path, body):
        if "/resolve/" in path:
            revision, _, name = path.partition("/resolve/")[2].partition("/")
            return self.files(revision)[name]
        if path.endswith("/objects/batch"):
            wanted = json.loads(body)["objects"]
            actions = [
                {"actions": {"upload": {"href": f"{self.url}/large/{each['oid']}"}}} for each in wanted
            ]
            return {"objects": [each | action for each, action in zip(wanted, actions, strict=True)]}
        if path.startswith("/large/"):
            self.large[path.removeprefix("/large/")] = body
        return {}

    def _info(self, revision, body):
        return {"id": REPOSITORY, "private": self.private, "sha": self.head}

    def _refs(self, revision, body):
        tags = [{"name": tag, "ref": f"refs/tags/{tag}", "targetCommit": at} for tag, at in self.tags.items()]
        return {"branches": [], "converts": [], "tags": tags}

    def _tree(self, revision, body):
        return [{"type": "file", "path": name, "size": 1, "oid": "0"} for name in self.files(revision)]

    def _preupload(self, revision, body):
        names = [file["path"] for file in json.loads(body)["files"]]
        modes = {name: "lfs" if name.endswith(".tar") else "regular" for name in names}
        return {"files": [{"path": name, "uploadMode": modes[name], "shouldIgnore": False} for name in names]}

    def _commit(self, revision, body):
        files = dict(self.files())
        for key, value in ((line["key"], line["value"]) for line in map(json.loads, body.splitlines())):
            if key == "deletedFile":
                del files[value["path"]]
            elif key != "header":
                content = self.large[value["oid"]] if key == "lfsFile" else base64.b64decode(value["content"])
                files[value["path"]] = content
        self.commit(files)
        return {"commitUrl": f"{self.url}/datasets/{REPOSITORY}/commit/{self.head}", "commitOid": self.head}

    def _tag(self, revision, body):
        self.tags[json.loads(body)["tag"]] = revision
        return {}


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        path = unquote(urlsplit(self.path).path)
        self.server.requests.append((self.command, path))
        code, answer = self.server.answer(path, self.rfile.read(int(self.headers["content-length"] or 0)))
        body = answer if isinstance(answer, bytes) else json.dumps(answer).encode()
        self.send_response(code)
        self.send_header("content-length", str(len(body)))
        self.send_header("etag", f'"{hashlib.sha256(body).hexdigest()}"')
        if code == 404:
            self.send_header("x-error-code", "RepoNotFound")
        elif "/resolve/" in path:
            self.send_header("x-repo-commit", self.server.head)
        self.end_headers()
        self.wfile.write(b"" if self.command == "HEAD" else body)

    do_HEAD = do_POST = do_PUT = do_GET

    def log_message(self, *_):
        pass


@contextmanager
def serving(monkeypatch, home):
    """The client reads its settings as it is imported, so they are set in both places."""
    with Hub() as hub:
        threading.Thread(target=hub.serve_forever, args=(0.01,), daemon=True).start()
        settings = {"HF_HUB_DISABLE_TELEMETRY": "1", "HF_HUB_DISABLE_XET": "1", "HF_HOME": str(home)}
        for name, value in {**settings, "HF_ENDPOINT": hub.url, "HF_TOKEN": "made-up"}.items():
            monkeypatch.setenv(name, value)
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        for name, value in {**settings, "ENDPOINT": hub.url, "HF_HUB_OFFLINE": False}.items():
            monkeypatch.setattr(f"huggingface_hub.constants.{name}", value)
        try:
            yield hub
        finally:
            hub.shutdown()
