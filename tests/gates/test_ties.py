"""Lines that tie a grade to one fix or to chance, and lines that only look so."""

import pytest

from fairpatch.validators.gates import deterministic
from fairpatch.validators.rules import Proof
from fairpatch.validators.ties import ties
from support.runs import made_up_subject


@pytest.mark.parametrize(
    ("line", "kinds"),
    [
        ("assert result.raised.type == EXPECTED", ["exact-exception-type"]),
        ("assert ours.raised.type == theirs.raised.type", []),
        ('assert "shelf" in result.raised.message', ["exception-message"]),
        ("assert secret not in result.raised.message", []),
        ("assert not result.raised, result.raised.message", []),
        ('spec = spec_from_file_location("names", "shelf/names.py")', ["loads-by-path"]),
        ("return names._join(name)", ["private-name"]),
        ("return names._asked_for(name)", []),
        ("return self._own(url._replace(path=name))", []),
        ("# names._join(name)", []),
    ],
)
def test_tie_is_known_by_its_spelling(line, kinds):
    subject = made_up_subject(tests={"tests/probe.py": line}, instruction="Please fix `_asked_for`.")
    assert [problem.kind.name for problem in ties(subject)] == kinds


@pytest.mark.parametrize(
    ("text", "warns"),
    [
        ("app.serve(argv)\nexcept OSError:", True),
        ("app.serve(argv)\nwith contextlib.suppress(ValueError, Exception):", True),
        ("app.serve(argv)\nexcept TimeoutError:\n    raise\nexcept OSError:", False),
        ("app.serve(argv)\nexcept (ConnectionError, http.client.HTTPException):", False),
        ("app.run(argv)\nexcept OSError:", False),
    ],
)
def test_catching_a_services_timeout_is_named(text, warns):
    subject = made_up_subject(tests={"tests/test_a.py": text, "tests/probe_server.py": "except OSError:"})
    assert [problem.kind.name for problem in ties(subject)] == ["hang-swallowed"] * warns


@pytest.mark.parametrize(
    ("text", "kinds"),
    [
        ("name = random.choice(NAMES)", ["random-input"]),
        ("random.seed(1)\nname = random.choice(NAMES)", []),
        ("name = random.Random(1).choice(NAMES) + secrets.token_hex()", []),
    ],
)
def test_draw_needs_a_seed(text, kinds):
    decided = deterministic.decide(Proof(made_up_subject(tests={"tests/test_a.py": text})))
    assert [problem.kind.name for problem in decided.problems] == kinds
