"""A profile, moved into an image, still means the same."""

import shutil

import pytest

from buildkit.context import Context
from buildkit.context.home import Home
from buildkit.errors import InputError
from buildkit.jobs.image import plan_image
from buildkit.jobs.matrix import load_cells
from buildkit.jobs.profile import local_files, write_profile
from buildkit.nightly.revisions import Follower
from buildkit.profile.load import load_profile
from buildkit.runner.resolve import resolve
from buildkit.source.folder import import_folder
from buildkit.util.files import sha256_of
from tests.support.projects import commit, git, write_files
from tests.support.projects import write_profile as write_own_profile

PATCH = "--- a/BUILD\n+++ b/BUILD\n@@ -0,0 +1 @@\n+# patched\n"


@pytest.fixture
def context(tmp_path):
    return Context(Home(tmp_path / "home"))


def moved(context, recipe, tmp_path, gone=None):
    """As a job reads it: in another place, offline, and with a home that remembers nothing."""
    name = write_profile(context, recipe, tmp_path / "written").name
    (tmp_path / "written").rename(tmp_path / "image")
    if gone:
        shutil.rmtree(gone)
    fresh = Context(Home(tmp_path / "other-home"), offline=True)
    return resolve(load_profile(str(tmp_path / "image" / name)), fresh)


def meaning(recipe):
    return recipe.model_dump(exclude={"profile": {"source", "pins", "patches", "smoke"}})


@pytest.mark.parametrize("name", ["hello", "jax-kernel", "rtx5090-tf", "rtx5090-tf-2.19", "gfx1030-jax"])
def test_shipped_profiles(context, tmp_path, name):
    recipe = resolve(load_profile(name, python="3.12"), context)
    assert meaning(moved(context, recipe, tmp_path)) == meaning(recipe)


def test_it_takes_every_file_that_it_names_and_no_other(context, tmp_path):
    own = tmp_path / "own"
    files = {
        "lone.patch": PATCH,
        "set/patchset.yaml": "why: 'null'",
        "set/1.patch": PATCH,
        "set/files/a/b": b"\xff",
    }
    write_files(own, files | {"try.py": "print(1)", "dep.BUILD": "# dep", "dep.tar": b"tar"})
    source = write_files(
        own / "repository/inner", {"WORKSPACE": "", "BUILD": "", "run": "", "tracked.log": ""}
    )
    (source / "run").chmod(0o755)
    (source / "link").symlink_to("run")
    commit(source.parent)
    write_files(source, {".gitignore": "*.log", "secret.log": "password", "new": "uncommitted"})
    path = write_own_profile(
        own / "my profile.yaml",
        description="null",
        source={"path": "repository", "subdir": "inner"},
        patches=["lone.patch", "./set"],
        pins={"dep": {"url": "dep.tar", "sha256": sha256_of(own / "dep.tar"), "build_file": "dep.BUILD"}},
        smoke={"script": "try.py"},
        test={"tags": [], "quarantine": [{"target": "//:a", "reason": "3.10", "expires": "2031-01-01"}]},
    )
    recipe = resolve(load_profile(str(path), ["resources.memory=3G"]), context)
    tree = import_folder(context, str(source))

    after = moved(context, recipe, tmp_path, gone=own)
    assert meaning(after) == meaning(recipe)
    assert all(file.startswith(f"{tmp_path}/image/") for file in local_files(after.profile))
    assert import_folder(context, after.profile.source.path).id == tree.id
    assert "tracked.log" in tree.names()
    assert not list((tmp_path / "image").rglob("secret.log"))
    assert str(tmp_path) not in (tmp_path / "image/my profile.yaml").read_text()


def test_the_toolchain_is_the_tracked_branchs_and_the_lock_still_holds_the_ref(context, tmp_path):
    old = commit(tmp_path / "remote", {"WORKSPACE": "", ".bazelversion": "6.5.0"})
    git(tmp_path / "remote", "tag", "v1")
    commit(tmp_path / "remote", {".bazelversion": "7.4.1"})
    path = write_own_profile(tmp_path / "p.yaml", source={"git": "remote", "ref": "v1", "track": "main"})
    cells = load_cells([str(path)], (), (), ())

    (at_ref,), (newest,) = (plan_image(context, "job", cells, follower) for follower in (None, Follower()))
    assert [each.lock.environments["bazel"].specs[0] for each in (at_ref, newest)] == [
        "bazel 6.5.0.*",
        "bazel 7.4.1.*",
    ]
    assert (newest.profile, newest.lock.source.commit) == (at_ref.profile, old)


def recipe_with_a_secret(context, folder):
    keys = {"secrets": {"TOKEN": {"env": "CORP_TOKEN"}}, "bazel": {"repo_env": {"TOKEN": "{secret:TOKEN}"}}}
    write_files(folder / "src", {"WORKSPACE": "", "BUILD": ""})
    cells = load_cells([str(write_own_profile(folder / "p.yaml", **keys))], (), (), ())
    (recipe,) = plan_image(context, "job", cells, None)
    return recipe


def test_it_names_the_secrets_that_the_job_needs_and_this_machine_lacks(context, tmp_path, monkeypatch):
    monkeypatch.delenv("CORP_TOKEN", raising=False)
    recipe, warnings = recipe_with_a_secret(context, tmp_path), []
    monkeypatch.setattr(context.reporter, "warn", warnings.append)
    write_profile(context, recipe, tmp_path / "written")
    assert warnings == ["The image holds no secret. Give the job these variables or files: CORP_TOKEN."]


def test_a_secrets_value_does_not_reach_the_image_in_a_source_file(context, tmp_path, monkeypatch):
    monkeypatch.setenv("CORP_TOKEN", "the-secret-value")
    recipe = recipe_with_a_secret(context, tmp_path)
    write_files(tmp_path / "src", {"copy": "the-secret-value\n"})
    write_profile(context, recipe, tmp_path / "written")
    assert list(tmp_path.glob("written/**/BUILD")) and not list(tmp_path.glob("written/**/copy"))

    write_files(tmp_path / "src", {".env": "CORP_TOKEN=the-secret-value\n"})
    with pytest.raises(InputError, match=r"\.env holds the secret TOKEN"):
        write_profile(context, recipe, tmp_path / "again")
