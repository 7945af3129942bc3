"""Hold a judge's verdict against the files that it was shown."""

from collections.abc import Sequence

from fairpatch.model.panel import Quote, Vote
from fairpatch.model.quotes import find_quote, says_enough
from fairpatch.model.text import shorten
from fairpatch.panels.excerpts import APP
from fairpatch.panels.prompts import Exhibit, defuse
from fairpatch.panels.replies import BadReply, Ballot, Cited, parse


def read_vote(judge: str, exhibits: Sequence[Exhibit], text: str) -> Vote:
    ballot = parse(text, Ballot)
    if not ballot.reason.strip():
        raise BadReply("the reply gave no reason")
    if ballot.verdict == "fail" and not ballot.quotes:
        raise BadReply("the reply said fail, and quoted nothing")
    files = {each.name: each.whole for each in exhibits if each.whole is not None}
    quotes = [_checked(cited, files) for cited in ballot.quotes]
    return Vote(judge=judge, verdict=ballot.verdict, reason=ballot.reason.strip(), quotes=quotes)


def _checked(cited: Cited, files: dict[str, str]) -> Quote:
    """The quote in the file's own spelling, with its line."""
    name = next((name for name in (cited.file, APP + cited.file) if name in files), None)
    if name is None:
        raise BadReply(
            f"a quote names {shorten(cited.file, 80)!r}, which is not among the task's files shown"
        )
    for text in (files[name], defuse(files[name])):
        if span := find_quote(cited.text, text):
            start, end = span
            if not says_enough(text[start:end]):
                raise BadReply(f"the quote {cited.text!r} is too short to show anything")
            return Quote(file=name, text=text[start:end], line=text.count("\n", 0, start) + 1)
    raise BadReply(f"the quote {shorten(cited.text, 120)!r} is not in {name}")
