import errno
import os

import pytest

from rerank.base.errors import InputError
from rerank.base.files import atomic_output, check_writable


@pytest.mark.parametrize("fault", [KeyboardInterrupt(), OSError(errno.ENOSPC, "No space left on device")])
def test_a_failed_write_leaves_the_old_file_alone(tmp_path, fault):
    path = tmp_path / "out"
    path.write_text("old")
    with pytest.raises(type(fault)), atomic_output(path) as stream:
        stream.write("new")
        raise fault
    assert (path.read_text(), os.listdir(tmp_path)) == ("old", ["out"])


def test_replacing_keeps_links_and_permissions(tmp_path):
    path, link = tmp_path / "out", tmp_path / "link"
    path.touch(0o600)
    link.symlink_to(path)
    with atomic_output(link) as stream:
        stream.write("café\n")
    assert path.read_bytes() == "café\n".encode()
    assert link.is_symlink() and path.stat().st_mode & 0o777 == 0o600


def test_a_pipe_is_written_to_and_not_replaced(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    reader = os.open(tmp_path / "pipe", os.O_RDONLY | os.O_NONBLOCK)
    with atomic_output(tmp_path / "pipe", "wb") as stream:
        stream.write(b"new")
    assert os.read(reader, 10) == b"new"
    os.close(reader)


def test_an_unwritable_path_is_found_without_leaving_a_trace(tmp_path):
    check_writable(tmp_path / "out")
    for path in (tmp_path, tmp_path / "missing" / "out"):
        with pytest.raises(InputError, match="cannot write here"):
            check_writable(path)
    assert not os.listdir(tmp_path)
