"""Runs Python probes beside the submission, as its user. Nothing that it says is trusted.

It stands alone and keeps to Python 3.6, since the project's own interpreter runs it. The protocol is one
JSON object a line, on the two descriptors that argv names:

    {"probe": NAME, "source": TEXT}                  ->  {"value": null}
    {"probe": NAME, "function": NAME}                ->  {"value": null}, if there is such a function
    {"probe": NAME, "function": NAME, "args": [..]}  ->  {"value": V} or {"raised": [TYPE, MESSAGE, FRAMES]}

Each may be answered with {"fault": [KIND, MESSAGE]}. TYPE names the class and then its bases, a line each.
"""

import base64
import contextlib
import json
import os
import sys
import traceback
import types
from typing import Any

# A child that the code under test forks must end, and not answer in its parent's place.
_getpid = os.getpid  # A probe may mock it.
_PID = _getpid()


def pack(value: Any) -> Any:
    """A value as JSON data, with bytes, and dicts that JSON would alter, in tagged form."""
    if value is None or isinstance(value, (bool, int, float, str)):
        return value
    if isinstance(value, (bytes, bytearray)):
        return {"$bytes": base64.b64encode(value).decode()}
    if isinstance(value, (list, tuple)):
        return [pack(item) for item in value]
    if isinstance(value, dict):
        if all(isinstance(key, str) and key not in ("$bytes", "$pairs") for key in value):
            return {key: pack(item) for key, item in value.items()}
        return {"$pairs": [[pack(key), pack(item)] for key, item in value.items()]}
    raise TypeError(f"a {type(value).__name__} cannot cross between a test and a probe; use plain data")


def _key(value: Any) -> Any:
    return tuple(map(_key, value)) if isinstance(value, list) else value


def _unpack_object(data: "dict[str, Any]") -> Any:
    if "$bytes" in data:
        return base64.b64decode(data["$bytes"])
    if "$pairs" in data:
        return {_key(key): item for key, item in data["$pairs"]}
    return data


def spell(data: Any) -> bytes:
    """Without escapes, since JSON would read two escaped surrogates as one character."""
    return json.dumps(data, ensure_ascii=False).encode("utf-8", "surrogatepass")


def unpack(line: bytes) -> Any:
    return json.loads(line, object_hook=_unpack_object)


def _message(error: BaseException) -> str:
    try:
        return str(error)
    except Exception:
        return "(its message cannot be shown)"


def _describe(error: BaseException) -> str:
    frames = traceback.extract_tb(error.__traceback__)
    place = f" ({os.path.basename(frames[-1].filename)}:{frames[-1].lineno})" if frames else ""
    return f"{type(error).__name__}: {_message(error)}{place}"


def _failed_to_load(error: BaseException) -> bool:
    """Whether the error came from an import inside the call, which is no answer to the call."""
    if isinstance(error, ImportError) and error.name is not None:
        return True
    if isinstance(error, SyntaxError) and str(error.filename).endswith(".py"):
        return os.path.isfile(str(error.filename))
    frames = [frame for frame, _ in traceback.walk_tb(error.__traceback__)]
    # What runpy runs is a program, and what `exec` runs has no spec. Neither is an import.
    called = [
        frames[at].f_code
        for at in range(1, len(frames))
        if frames[at - 1].f_globals.get("__name__") != "runpy" and frames[at].f_globals.get("__spec__")
    ]
    return any(code.co_name == "<module>" and code.co_filename.endswith(".py") for code in called)


def _load(name: str, source: str) -> "dict[str, Any]":
    module = sys.modules[name] = types.ModuleType(name)
    try:
        exec(compile(source, name + ".py", "exec", dont_inherit=True), vars(module))
    except BaseException as error:
        return {"fault": ["load", _describe(error)]}
    return {"value": None}


def _call(name: str, function: str, args: "list[Any] | None") -> "dict[str, Any]":
    target = getattr(sys.modules[name], function, None)
    if not callable(target):
        return {"fault": ["load", f"{name}.py has no function {function}"]}
    if args is None:
        return {"value": None}
    try:
        value = target(*args)
    except MemoryError:
        return {"fault": ["limit", "it ran out of memory"]}
    except BaseException as error:
        if _getpid() != _PID:
            raise
        if _failed_to_load(error):
            return {"fault": ["load", _describe(error)]}
        if isinstance(error, TypeError) and not traceback.extract_tb(error.__traceback__)[1:]:
            return {"fault": ["load", f"the test calls it wrongly: {error}"]}
        frames = list(traceback.walk_tb(error.__traceback__))[1:][-8:]
        places = [f"at {frame.f_code.co_name} ({frame.f_code.co_filename}:{line})" for frame, line in frames]
        names = "\n".join(each.__name__ for each in type(error).__mro__)
        return {"raised": [names, _message(error), "\n".join(places[::-1])]}
    try:
        return {"value": pack(value)}
    except (TypeError, RecursionError) as error:
        return {"fault": ["unreadable", str(error)]}


def main() -> None:
    descriptors = [int(argument) for argument in sys.argv[1:]]
    for descriptor in descriptors:
        os.set_inheritable(descriptor, False)
    del sys.argv[1:]
    # Or this file would shadow a module of the project's.
    sys.path[:] = [each for each in sys.path if each != os.path.dirname(os.path.realpath(__file__))]
    with open(descriptors[0], "rb") as requests, open(descriptors[1], "wb") as replies:
        for line in requests:
            request = unpack(line)
            name = os.path.splitext(os.path.basename(request["probe"]))[0]
            if "source" in request:
                reply = _load(name, request["source"])
            else:
                reply = _call(name, request["function"], request.get("args"))
            with contextlib.suppress(Exception):  # The code under test may have closed or replaced it.
                sys.stdout.flush()
            if _getpid() != _PID:
                return
            replies.write(spell(reply) + b"\n")
            replies.flush()


if __name__ == "__main__":
    main()
