"""Waitress, serving an application that echoes each request as one line of JSON."""

import json
import os

from waitress import serve


def echo(environ, start_response):
    request = {
        name: value for name, value in environ.items() if name.startswith(("HTTP_", "CONTENT_", "PATH_"))
    }
    request["body"] = environ["wsgi.input"].read().decode("latin-1")
    line = f"echo {json.dumps(request, sort_keys=True)}\n".encode()
    start_response("200 OK", [("Content-Length", str(len(line)))])
    return [line]


serve(echo, host="127.0.0.1", port=int(os.environ["PORT"]), threads=1)
