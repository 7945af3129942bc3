"""Starts the service with new tokens and files, and speaks HTTP to it."""

import json
import os
import secrets
from dataclasses import dataclass
from http.client import HTTPConnection

import pytest


@dataclass
class Answer:
    status: int
    type: str
    content: bytes


class Client:
    def __init__(self, address, tokens):
        self.address = address
        self.tokens = tokens

    def send(self, method, path, who=None, content=None):
        """`who` names one of the tokens, or is sent as the token. The path is sent untidied."""
        headers = {"Content-Type": "application/json"} if content is not None else {}
        if who is not None:
            headers["Authorization"] = f"Bearer {self.tokens.get(who, who)}"
        connection = HTTPConnection(*self.address)
        try:
            connection.request(method, path, content, headers)
            response = connection.getresponse()
            return Answer(response.status, response.headers.get_content_type(), response.read())
        finally:
            connection.close()

    def write(self, who="author", **fields):
        """Make a note, and return its path."""
        note = {"title": "Title", "body": "Body", "public": False, **fields}
        answer = self.send("POST", "/notes", who, json.dumps(note, ensure_ascii=False).encode())
        assert answer.status == 201
        return f"/notes/{json.loads(answer.content)['id']}"


@pytest.fixture
def assets(shared_path):
    folder = shared_path / "assets"
    (folder / "images").mkdir(parents=True)
    return folder


@pytest.fixture
def client(request, app, shared_path, assets):
    users = {"author": "ada", "author-elsewhere": "ada", "other": "bob"}
    tokens = {who: secrets.token_hex(16) for who in users}
    file = shared_path / "tokens.json"
    file.write_text(json.dumps({tokens[who]: user for who, user in users.items()}))
    folder = os.path.relpath(assets, app.folder) if getattr(request, "param", None) == "relative" else assets
    service = app.serve(["python", "server.py"], env={"TOKENS": file, "ASSETS": folder})
    return Client(service.address, tokens)
