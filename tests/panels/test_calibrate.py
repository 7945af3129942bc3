import json
import signal
import subprocess
import sys
import time
from collections import Counter
from functools import partial

import pytest

from fairpatch.model.llm import Judge
from fairpatch.model.panel import Answer, Vote
from fairpatch.panels.calibration import Judged, Rate, agreement_of
from fairpatch.panels.cases import SHIPPED, read_cases
from support.cli import fairpatch
from support.judges import asked, ballot, scripted, write_settings
from support.toy import write

OWN = """\
files:
  instruction.md: Please fix the parser.
cases:
  - {name: PLAIN, question: 1, label: sound, why: BECAUSE}
  - {name: EXAM, question: 1, label: defective, why: BECAUSE,
     edits: {file: instruction.md, old: Please, new: For ten points}}
"""


def overall(report, judge):
    (score,) = (each for each in report["scores"] if (each["judge"], each["question"]) == (judge, None))
    return [(score[key]["count"], score[key]["total"]) for key in ("recall", "false_alarms", "abstentions")]


def test_each_question_has_three_sound_and_three_defective_cases():
    cases = read_cases([SHIPPED])
    assert list(Counter((case.question, case.label) for case in cases).values()) == [3] * 12
    assert len({(case.question, json.dumps(case.files)) for case in cases}) == 36


def test_a_panel_that_always_says_pass_has_no_recall(tmp_path):
    write_settings(tmp_path, scripted(tmp_path))
    result = fairpatch("calibrate", tmp_path, "--json")
    (report,) = result.objects
    assert result.code == 0
    assert overall(report, "a") == overall(report, None) == [(0, 18), (0, 18), (0, 36)]
    assert [score["recall"]["value"] for score in report["scores"]] == [0] * 14


def test_own_cases_are_scored_and_their_labels_reach_no_judge(tmp_path):
    sharp = {"verdict": [ballot("pass"), ballot("fail", ("instruction.md", "ten points")), "ten points"]}
    harsh = {"verdict": ballot("fail", ("instruction.md", "the parser"))}
    scripts = {"sharp": sharp, "harsh": harsh, "mute": {"verdict": "..."}}
    judges = [scripted(tmp_path, name, script, sees_held_out=True) for name, script in scripts.items()]
    write_settings(tmp_path, *judges)
    (tmp_path / "own.yaml").write_text(OWN)
    arguments = ("calibrate", tmp_path, "--cases", tmp_path / "own.yaml", "--no-shipped")
    (report,) = fairpatch(*arguments, "--json").objects
    assert overall(report, "sharp") == [(1, 1), (0, 1), (0, 2)]
    assert overall(report, "harsh") == [(1, 1), (1, 1), (0, 2)]
    assert overall(report, "mute") == [(0, 1), (0, 1), (2, 2)]
    assert overall(report, None) == [(1, 1), (0, 1), (1, 2)]
    assert not any(word in json.dumps(asked(judges[0])) for word in ("PLAIN", "EXAM", "BECAUSE", "defective"))
    words = fairpatch(*arguments).words
    assert "sharp all 1/1 100% (21%-100%) 0/1 0% (0%-79%)" in words
    assert "sharp and harsh agree on 1/2" in words
    assert "mute abstained on 2 of 2 cases" in words


def test_own_cases_are_secret_unless_they_say_otherwise(tmp_path):
    write_settings(tmp_path, judge := scripted(tmp_path))
    (tmp_path / "own.yaml").write_text(OWN)
    result = fairpatch("calibrate", tmp_path, "--cases", tmp_path / "own.yaml")
    assert (result.code, asked(judge)) == (3, [])
    assert "public: true" in result.words


@pytest.mark.parametrize(
    ("old", "new", "problem"),
    [
        ("old: Please", "old: Kindly", "case EXAM: the old text 'Kindly' stands nowhere"),
        ("label: sound", "label: good", "own.yaml:4"),
        ("files:", "files:\n  app.py: x", "no judge would see app.py"),
        ("files:", "files:\n  starter/../../x: x", "not a path inside"),
    ],
)
def test_a_wrong_case_is_explained(tmp_path, old, new, problem):
    (tmp_path / "own.yaml").write_text(OWN.replace(old, new))
    result = fairpatch("calibrate", tmp_path, "--cases", tmp_path / "own.yaml")
    assert result.code == 2
    assert problem in result.words


def test_a_panel_that_never_votes_has_not_been_measured(tmp_path):
    write_settings(tmp_path, Judge(name="a", provider="command", command=["false"]))
    assert fairpatch("calibrate", tmp_path, "--question", 1).code == 3
    assert "a 6 0" in fairpatch("calibrate", tmp_path, "--question", 1, "--dry-run").words


def test_ctrl_c_while_judges_work_prints_one_line(tmp_path):
    command = ["sh", "-c", "cat >/dev/null; echo >started; exec sleep 600"]
    write_settings(tmp_path, Judge(name="a", provider="command", command=command, concurrency=1))
    argv = [sys.executable, "-m", "fairpatch", "calibrate", tmp_path, "--question=1"]
    # A shell that runs pytest in the background has it ignore the signal.
    heed = partial(signal.signal, signal.SIGINT, signal.SIG_DFL)
    with subprocess.Popen(argv, stderr=subprocess.PIPE, text=True, preexec_fn=heed) as process:
        while process.poll() is None and not (tmp_path / "started").exists():
            time.sleep(0.01)
        process.send_signal(signal.SIGINT)
        assert process.stderr.read() == "Interrupted. Run the command again to carry on.\n"
    assert process.returncode == 130


@pytest.mark.parametrize(
    ("count", "total", "low", "high"), [(81, 263, 0.2553, 0.3662), (0, 20, 0, 0.1611), (0, 0, None, None)]
)
def test_intervals_are_wilsons(count, total, low, high):
    rate = Rate.of([index < count for index in range(total)])
    assert (rate.low, rate.high) == (low, high)


@pytest.mark.parametrize(
    ("table", "kappa"),
    [
        ({"pass pass": 20, "pass fail": 5, "fail pass": 10, "fail fail": 15, "abstain fail": 9}, 0.4),
        ({"pass pass": 9}, None),
    ],
)
def test_agreement_is_cohens_kappa_without_the_abstentions(table, kappa):
    def case(pair):
        votes = [
            Vote(judge=name, verdict=said, reason="") for name, said in zip("ab", pair.split(), strict=True)
        ]
        return Judged(case="", label="sound", answer=Answer(question=1, verdict="open", votes=votes))

    (agreement,) = agreement_of([case(pair) for pair in Counter(table).elements()], ["a", "b"])
    assert agreement.kappa == kappa


def test_tables_of_labels_name_folders_or_hold_instances(tmp_path):
    write_settings(tmp_path, judge := scripted(tmp_path, sees_held_out=True))
    write(tmp_path / "set/one", {"instruction.md": "Mend it.", "tests/t.sh": "OWN-TEST", "notes.txt": "HINT"})
    (tmp_path / "set/labels.csv").write_text(
        "Task; Question;label;note\n;;;\none ;2;defective;HINT, too\n \n"
    )
    instance = {
        "instance_id": "a-1",
        "problem_statement": "It breaks.",
        "test_patch": "+ITS-TEST",
        "hints": "HINT",
    }
    (tmp_path / "more.jsonl").write_text(json.dumps(instance | {"question": 2, "label": "sound"}) + "\n\n")
    tables = ("--cases", tmp_path / "set/labels.csv", "--cases", tmp_path / "more.jsonl")
    (report,) = fairpatch("calibrate", tmp_path, *tables, "--no-shipped", "--json").objects
    assert [(case["case"], case["label"]) for case in report["cases"]] == [
        ("one", "defective"),
        ("a-1", "sound"),
    ]
    assert report["scores"][0]["accuracy"] == {
        "count": 1,
        "total": 2,
        "value": 0.5,
        "low": 0.0945,
        "high": 0.9055,
    }
    assert [word in json.dumps(asked(judge)) for word in ("OWN-TEST", "ITS-TEST", "HINT")] == [
        True,
        True,
        False,
    ]


@pytest.mark.parametrize(
    ("name", "text", "problem"),
    [
        ("a.csv", "task,question,label\nx,2,fair\n", "a.csv:2: label"),
        ("a.csv", "task,question,label\nx,2,sound\n", "has no instruction.md"),
        ("a.csv", "task,question,label\n", "a.csv has no row"),
        ("a.csv", "Our cases\ntask,question,label\nx,2,sound\n", "a.csv:1: the first row must name"),
        ("a.jsonl", "\n{", "a.jsonl:2"),
        ("a.jsonl", '{"instance_id": "i", "question": 2, "label": "sound"}', "i has no problem_statement"),
    ],
)
def test_a_wrong_table_is_explained(tmp_path, name, text, problem):
    (tmp_path / name).write_text(text)
    result = fairpatch("calibrate", tmp_path, "--cases", tmp_path / name)
    assert (result.code, problem in result.words) == (2, True)
