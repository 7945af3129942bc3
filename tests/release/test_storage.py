import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

from fairpatch.storage import scratch_folder, write_file

WRITE = "import sys, pathlib, fairpatch.storage as s; s.write_file(pathlib.Path(sys.argv[1]), 'new')"
WORK = """
import sys, pathlib, fairpatch.storage as s
with s.scratch_folder(pathlib.Path(sys.argv[1])) as folder:
    (folder / "draft").touch()
    print(flush=True)
    input()
"""


def test_next_process_removes_the_work_of_a_killed_one_and_not_of_a_live_one(tmp_path):
    def drafts_after_a_write():
        subprocess.run([sys.executable, "-c", WRITE, tmp_path / "file"], check=True)
        return len(list(tmp_path.rglob("draft")))

    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", WORK, tmp_path], **pipes) as worker:
        worker.stdout.readline()
        assert drafts_after_a_write() == 1
        worker.kill()
    assert drafts_after_a_write() == 0
    assert [path.name for path in tmp_path.iterdir()] == ["file"]


def test_scratch_folder_is_out_of_other_users_reach(tmp_path):
    with scratch_folder(tmp_path) as folder:
        assert folder.parent.stat().st_mode & 0o777 == 0o700


def test_private_file_stays_private(tmp_path):
    (file := tmp_path / "fairpatch.yaml").touch(0o600)
    write_file(file, "splits: {held-out: [a]}")
    assert file.stat().st_mode & 0o777 == 0o600


def test_writers_side_by_side_leave_one_whole_file(tmp_path):
    contents = [letter * 50_000 for letter in "abcdefgh"]
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(lambda content: write_file(tmp_path / "file", content), contents))
    assert [path.read_text() in contents for path in tmp_path.iterdir()] == [True]


def test_scratch_folder_goes_however_deep_it_is(tmp_path):
    with scratch_folder(tmp_path) as folder:
        subprocess.run(["mkdir", "-p", "a/" * 1500], cwd=folder, check=True)
    assert not any(tmp_path.iterdir())
