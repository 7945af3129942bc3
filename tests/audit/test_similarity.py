import random

from fairpatch.similarity import Duplicate, Likeness, near_duplicates

FIX = b"--- a/app.py\n+++ b/app.py\n@@ -1 +1,2 @@\n+    if '..' in name:\n+        raise ValueError(name)\n"
TEMPLATE = " ".join(f"boilerplate{number}" for number in range(200))


def prose(seed, words=60):
    chance = random.Random(seed)
    return " ".join(f"word{chance.randrange(500)}" for _ in range(words))


def task(name, advisories=(), fix=None, instruction=None):
    return Likeness(name, advisories, fix, prose(name) if instruction is None else instruction)


def test_an_advisory_is_the_same_in_any_case():
    tasks = [task("a", ["CVE-2024-1111"]), task("b", ["CVE-2024-2222"]), task("c", ["cve-2024-1111"])]
    assert near_duplicates(tasks) == [Duplicate("a", "c", "the same advisory (CVE-2024-1111)")]


def test_a_fix_is_the_same_in_another_place_and_indentation():
    moved = FIX.replace(b"app.py", b"src/other.py").replace(b"    ", b"\t").replace(b"\n", b"\r\n")
    assert near_duplicates([task("a", fix=FIX), task("b", fix=moved)]) == [
        Duplicate("a", "b", "the same fix")
    ]


def test_tasks_with_nothing_to_compare_are_not_alike():
    tiny = b"+}\n-x\n"
    tasks = [task(name, [""], fix, "") for name, fix in zip("abcd", (None, b"", tiny, tiny), strict=True)]
    assert near_duplicates(tasks) == []


def test_a_pair_is_named_once_with_every_reason():
    tasks = [task("a", fix=FIX, instruction=prose(1)), task("b", fix=FIX, instruction=prose(1) + " Thanks!")]
    assert near_duplicates(tasks) == [Duplicate("a", "b", "the same fix, nearly the same instruction")]


def test_a_shared_template_makes_no_duplicates_and_hides_none():
    tasks = [task(str(number), instruction=f"{TEMPLATE} {prose(number, 30)}") for number in range(300)]
    tasks.append(task("copy", instruction=tasks[7].instruction.upper()))
    assert near_duplicates(tasks) == [Duplicate("7", "copy", "nearly the same instruction")]


def test_many_copies_of_one_instruction_are_not_taken_for_a_template():
    assert len(near_duplicates(task(str(number), instruction=prose(1)) for number in range(12))) == 66
