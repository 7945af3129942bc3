"""The table, the CSV and the page."""

import csv
import os
import re

import pytest
from bs4 import BeautifulSoup

from fairpatch.results.tables import percent
from support.browser import browser  # noqa: F401
from support.cli import fairpatch
from support.jobs import write_trial, write_trials

HOSTILE = "[bold]</td><script>alert(1)</script><img src=x>\x1b[2J\u202e\ud800\nrow"


def written(job, option, *arguments):
    file = job.parent / f"results.{option}"
    assert fairpatch("results", job, f"--{option}", file, *arguments).code == 0
    return file


def page(job):
    return BeautifulSoup(written(job, "html").read_text(), "html.parser")


def texts(elements):
    return [" ".join(element.get_text().split()) for element in elements]


def write_hostile(job):
    write_trials(job, "000", agent=HOSTILE, model=HOSTILE, task=HOSTILE, failed=[HOSTILE], cost=1)
    void = write_trial(job, None, agent=HOSTILE, model=HOSTILE, task=HOSTILE, error=HOSTILE, cost=1)
    void.rename(job / os.fsdecode(b"<i>\xff\x1b"))


def test_table_shows_the_score_beside_that_with_voids_as_zeros(job):
    write_trials(job, "110v", cost=0.5)
    words = fairpatch("results", job, "-k1").words
    assert "coder 66.7% 1 4 1 100% 66.7% $0.50 lab/large voids as 0 50.0%" in words


def test_table_loses_no_figure_however_many_columns_it_has(job):
    write_trials(job, "1" + "0" * 19, model="lab/" + "long" * 20, cost=1234.5)
    table = fairpatch("results", job, *(f"-k{k}" for k in range(1, 21))).stdout
    assert all(f" {5 * k}.0% " in table for k in range(1, 20))
    assert "$1,234.50" in table


def test_share_is_never_rounded_to_none_or_all():
    assert [percent(share) for share in (0, 0.0001, 0.9999, 1, None)] == ["0%", "0.1%", "99.9%", "100%", "?"]


def test_csv_has_the_figures_and_leaves_an_unknown_one_empty(job):
    write_trials(job, "10", task="org/one", cost=2)
    write_trials(job, "11", task="org/two")
    [whole] = csv.DictReader(written(job, "csv").read_text().splitlines())
    assert (whole["pass_at_1"], whole["pass_at_1_low"], whole["cost_usd"]) == ("0.75", "0.5", "")
    rows = csv.DictReader(written(job, "csv", "--by=task").read_text().splitlines())
    assert [(row["task"], row["cost_usd"]) for row in rows] == [("org/one", "2.0"), ("org/two", "")]


@pytest.mark.parametrize("separator", ",;\t")
def test_no_cell_of_the_csv_is_a_formula(job, separator):
    for name in ("=1+1", "+1", "-1", "@SUM(1)", " =1", "\t=1", "\r=1", "a;=1", 'a";"=1', "a\n=1", "\uff1d1"):
        write_trial(job, 1, agent=name, model=name, task=name)
    with written(job, "csv", "--by=task").open(newline="") as file:
        rows = list(csv.reader(file, delimiter=separator))
    assert len(rows) == 12
    assert [cell for row in rows for cell in row if re.match(r"\s*[-=+@\uff1d]", cell)] == []


@pytest.mark.parametrize(
    "flags", [(), ("--by=task",), ("--suspects",), ("--json",), ("--json", "--suspects")]
)
def test_hostile_names_stay_text_in_the_terminal(job, flags):
    write_hostile(job)
    result = fairpatch("results", job, *flags)
    assert (result.code, "[bold]" in result.stdout) == (0, True)
    assert not re.search("\x1b|\u202e|\nrow", result.stdout + result.stderr)


def test_frontier_holds_those_that_none_beats_for_their_cost(job):
    entrants = {
        "cheap": ("10", 0.01),
        "same": ("10", 1),
        "worse": ("00", 2),
        "best": ("11", 9),
        "shy": ("11", None),
    }
    for agent, (rewards, cost) in entrants.items():
        write_trials(job, rewards, agent=agent, model=None, cost=cost)
    soup = page(job)
    assert texts(soup.select("svg .best title")) == ["cheap", "best"]
    places = [float(circle["cx"]) for circle in soup.select("svg circle")]
    assert places == sorted(set(places))
    assert "Not drawn, since the cost is unknown: shy." in soup.get_text()


@pytest.mark.parametrize("costs", [(0,), (0, 1e-300), (1, 1), (0, 5), (0.3, 7), (1e-300, 1e11)])
def test_every_point_lies_within_the_chart(job, costs):
    for number, cost in enumerate(costs):
        write_trial(job, 1, agent=f"agent-{number}", cost=cost)
    soup = page(job)
    assert [56 <= float(circle["cx"]) <= 690 for circle in soup.select("svg circle")] == [True] * len(costs)
    assert len(soup.select("svg .rule")) < 20


def test_grid_has_the_hardest_task_first_and_tells_voids_from_tasks_not_run(job):
    write_trials(job, "11", task="org/easy")
    write_trials(job, "10v", task="org/hard")
    write_trials(job, "v", task="org/hard", agent="other")
    rows = [texts(row.select("th, td")) for row in page(job).select("#tasks tbody tr")]
    assert rows == [["org/hard", "1/2 +1 void", "1 void"], ["org/easy suspect", "2/2", "not run"]]


@pytest.mark.browser
def test_page_loads_nothing_keeps_names_as_text_and_fits_a_phone(job, browser):  # noqa: F811
    write_hostile(job)
    file = written(job, "html")
    browser.open(file, width=400)
    assert (browser.requests(), browser.complaints()) == ([file.as_uri()], [])
    assert browser.all("script, img, i") == []
    assert "<script>alert(1)</script>" in browser.find("#scores tbody th").text
    assert browser.evaluate("document.documentElement.scrollWidth") <= 400
    browser.click("#tasks a.badge")
    assert "nobody-solves" in browser.find("tr:target").text
