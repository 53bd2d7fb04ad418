import errno

import pytest

from codework_server.writing import write_whole, writing_whole


def test_a_link_is_followed_and_the_mode_kept(tmp_path):
    write_whole(tmp_path / "file", b"old", mode=0o640)
    (tmp_path / "link").symlink_to("file")
    write_whole(tmp_path / "link", b"new")
    assert (tmp_path / "file").read_bytes() == b"new" and (tmp_path / "file").stat().st_mode & 0o777 == 0o640
    write_whole(tmp_path / "link", b"own", follow_links=False)
    assert (tmp_path / "file").read_bytes() == b"new" and not (tmp_path / "link").is_symlink()


def test_a_failure_names_the_file_and_leaves_it_alone(tmp_path):
    write_whole(tmp_path / "file", b"old")
    with pytest.raises(OSError, match=r"No space.*/file'"), writing_whole(tmp_path / "file") as file:
        file.write(b"half")
        raise OSError(errno.ENOSPC, "No space left on device")
    assert [each.read_bytes() for each in tmp_path.iterdir()] == [b"old"]
