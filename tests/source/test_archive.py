import bz2
import gzip
import hashlib
import io
import lzma
import tarfile
import zipfile

import pytest
import zstandard
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from buildkit.errors import BuildError, BuildkitError, InputError
from buildkit.profile.model import Source
from buildkit.source import archive
from buildkit.source.fetch import fetch_source
from tests.source.trees import contents, executables

FILES = {"top-1.0/a.txt": b"one\r\n", 'top-1.0/sub/é "b"\\.h': b"two" * 500}
EXPECTED = {name.removeprefix("top-1.0/"): content for name, content in FILES.items()}


def member(name, **attributes):
    info = tarfile.TarInfo(name)
    for key, value in attributes.items():
        setattr(info, key, value)
    return info


def tar(files, compression="", first=(), last=()):
    stream = io.BytesIO()
    with tarfile.open(fileobj=stream, mode=f"w:{compression}") as packed:
        for info in first:
            packed.addfile(info)
        for name, content in files.items():
            packed.addfile(member(name, size=len(content)), io.BytesIO(content))
        for info in last:
            packed.addfile(info)
    return stream.getvalue()


def zipped(files, compression=zipfile.ZIP_DEFLATED):
    stream = io.BytesIO()
    with zipfile.ZipFile(stream, "w", compression) as packed:
        for name, content in files.items():
            packed.writestr(zipfile.ZipInfo(name), content, compression)
    return stream.getvalue()


def deb(files):
    parts = {"debian-binary": b"2.0\n", "control.tar": b"odd", "data.tar.xz": tar(files, "xz")}
    return b"!<arch>\n" + b"".join(
        f"{name:48}{len(data):<10}`\n".encode() + data + b"\n" * (len(data) % 2)
        for name, data in parts.items()
    )


FORMATS = {
    "tar": tar(FILES),
    "bz2": tar(FILES, "bz2"),
    "gz": tar(FILES, "gz")[:4] + bytes(4) + tar(FILES, "gz")[8:],  # without gzip's time stamp
    "xz": tar(FILES, "xz"),
    "zst": zstandard.compress(tar(FILES)),
    "zip": zipped(FILES),
    "zip-bz2": zipped(FILES, zipfile.ZIP_BZIP2),
    "deb": deb(FILES),
}


@pytest.fixture
def fetch(context, tmp_path):
    def fetch(data, **keys):
        (tmp_path / "source.bin").write_bytes(data)
        keys = {"url": str(tmp_path / "source.bin"), "sha256": hashlib.sha256(data).hexdigest()} | keys
        return fetch_source(context, Source(**keys)).tree

    return fetch


@pytest.mark.parametrize("kind", FORMATS)
def test_each_format_is_known_by_its_content_and_loses_its_top_folder(fetch, kind):
    assert contents(fetch(FORMATS[kind])) == EXPECTED


@pytest.mark.parametrize("subdir", ["sub", "top-1.0/sub", "./sub/"])
def test_subdir_may_name_the_top_folder_or_not(fetch, subdir):
    assert list(contents(fetch(FORMATS["tar"], subdir=subdir))) == ['é "b"\\.h']


@pytest.mark.parametrize("subdir", ["absent", "a.txt"])
def test_a_wrong_subdir_lists_the_right_ones(fetch, subdir):
    with pytest.raises(InputError, match=f"no folder {subdir}") as refusal:
        fetch(FORMATS["tar"], subdir=subdir)
    assert "a.txt, sub" in refusal.value.fix


def test_modes_and_links_are_kept_but_no_git_folder(fetch):
    links = [
        member("hard", type=tarfile.LNKTYPE, linkname="a"),
        member("soft", type=tarfile.SYMTYPE, linkname="a"),
    ]
    tree = fetch(tar({"a": b"1", ".git/config": b""}, first=[member("run", mode=0o755)], last=links))
    assert contents(tree) == {"a": b"1", "hard": b"1", "soft": "a", "run": b""}
    assert executables(tree) == {"run"}


def test_a_wrong_hash_is_refused(fetch):
    with pytest.raises(BuildError) as refusal:
        fetch(FORMATS["tar"], sha256="0" * 64)
    assert refusal.value.category == "checksum"


@pytest.mark.parametrize("pack", [tar, zipped])
@pytest.mark.parametrize("name", ["../escaped", "a/../../escaped", "{outside}/escaped"])
def test_a_member_outside_the_folder_is_refused(fetch, tmp_path, pack, name):
    with pytest.raises(InputError, match="outside its folder"):
        fetch(pack({name.format(outside=tmp_path): b""}))
    assert not list(tmp_path.rglob("escaped"))


def test_a_member_is_never_written_through_a_link(fetch, tmp_path):
    link = member("door", type=tarfile.SYMTYPE, linkname=str(tmp_path))
    assert contents(fetch(tar({"door/escaped": b"1", "b": b""}, first=[link]))) == {
        "door/escaped": b"1",
        "b": b"",
    }
    assert not list(tmp_path.rglob("escaped"))


def test_a_hard_link_to_a_host_file_is_refused(fetch, tmp_path):
    (tmp_path / "secret").touch()
    with pytest.raises(InputError, match="outside its folder"):
        fetch(tar({}, last=[member("hard", type=tarfile.LNKTYPE, linkname=str(tmp_path / "secret"))]))


def test_a_bomb_is_refused_by_its_stated_size(fetch):
    with pytest.raises(InputError, match="more than 32 GiB"):
        fetch(member("huge", size=archive.MAX_UNPACKED_BYTES + 1).tobuf(tarfile.GNU_FORMAT) + bytes(1024))


@pytest.mark.parametrize("data", [b"", b"<html>Sign in</html>", FORMATS["tar"][:2700], FORMATS["zip"][:100]])
def test_what_is_no_whole_archive_is_refused(fetch, data):
    with pytest.raises(InputError, match="Cannot unpack"):
        fetch(data)


@pytest.mark.slow
@settings(max_examples=200, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.sampled_from(sorted(FORMATS)), st.data())
def test_damage_is_never_a_traceback_or_blamed_on_the_machine(fetch, kind, data):
    damaged = bytearray(FORMATS[kind])
    for _ in range(data.draw(st.integers(1, 3))):
        damaged[data.draw(st.integers(0, len(damaged) - 1))] = data.draw(st.integers(0, 255))
    try:
        contents(fetch(bytes(damaged)))
    except BuildkitError as error:
        assert error.exit_code == 2, error.message


@pytest.mark.parametrize("pack", [tar, zipped])
def test_only_takes_the_named_files_and_folders(fetch, pack):
    data = pack(dict.fromkeys(("top/include/a.h", "top/include2/b.h", "top/lib.so", "top/lib.so.1"), b"x"))
    assert set(contents(fetch(data, only=["./top/include/", "top/lib.so"]))) == {"include/a.h", "lib.so"}
    assert set(contents(fetch(data, only=["top/lib.so.1"]))) == {"lib.so.1"}
    assert len(contents(fetch(data))) == 4
    with pytest.raises(InputError, match=r"has no lib\.so\."):
        fetch(data, only=["top/include", "lib.so"])


@pytest.mark.parametrize("module", [gzip, bz2, lzma, zstandard])
@pytest.mark.parametrize("cut", [700, 1024], ids=["in-a-member", "between-members"])
def test_an_archive_that_was_compressed_in_parts_is_read_whole(fetch, module, cut):
    """As pbzip2 and bgzip write it."""
    parts = (FORMATS["tar"][:cut], FORMATS["tar"][cut:])
    assert contents(fetch(b"".join(map(module.compress, parts)))) == EXPECTED


@pytest.mark.parametrize("kind", ["gz", "bz2", "xz"])
def test_bytes_after_an_archive_are_ignored(fetch, kind):
    assert contents(fetch(FORMATS[kind] + b"a signature")) == EXPECTED


def test_a_member_whose_size_leads_backwards_is_refused(fetch):
    with pytest.raises(InputError, match="Cannot unpack"):
        fetch(
            tar({"a": b"1"})[:1024]
            + member("b", type=b"Z", size=-512).tobuf(tarfile.GNU_FORMAT)
            + bytes(1024)
        )


def test_an_archive_of_empty_folders_is_an_empty_tree(fetch):
    assert contents(fetch(tar({}, first=[member("top", type=tarfile.DIRTYPE)]))) == {}
