"""A `command` judge that answers from a script, and keeps what it was asked: `scripted_judge.py FOLDER`.

The script maps "STEP" or "STEP QUESTION" to a reply, or to a list of the first and the second try.
With words as its third member, the list is of the replies to a prompt without and with those.
"""

import json
import os
import sys

folder, request = sys.argv[1], json.load(sys.stdin)
with open(f"{folder}/asked-{os.getpid()}.json", "w") as file:
    json.dump(request, file)
with open(f"{folder}/script.json") as file:
    script = json.load(file)
reply = script.get("{step} {question}".format(**request), script[request["step"]])
if isinstance(reply, list):
    reply = reply[(reply[2:] or ["Your last reply could not be used"])[0] in request["prompt"]]
print(reply if isinstance(reply, str) else json.dumps(reply))
