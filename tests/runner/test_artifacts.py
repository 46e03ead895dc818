import signal
import tarfile
import time
from pathlib import Path

from buildkit.util.files import sha256_of
from tests.support.cli import finish
from tests.support.projects import write_profile, write_workspace

LIBRARY = """
genrule(name = "library", srcs = ["a.cc"], outs = ["liba.so"],
        cmd = "clang++ -shared -fPIC -fuse-ld=lld $${RPATH-} $< -o $@")
genrule(name = "package", srcs = [":library"], outs = ["liba.tar"],
        cmd = "tar --mtime=@0 -chf $@ -C $$(dirname $<) liba.so")
"""


def test_they_are_audited_recorded_and_verified_as_wheels_are(buildkit, quick_engine):
    write_workspace(buildkit.folder / "src", LIBRARY, {"a.cc": 'extern "C" int a() { return 1; }'})
    profile = write_profile(buildkit.folder / "p.yaml", bazel={"targets": None, "artifacts": ["//:package"]})
    build = ("build", profile, "--engine", quick_engine, "--json")
    ran = buildkit(*build).succeeded()
    (artifact,) = ran.json["artifacts"]
    assert ran.json["wheels"] == [] and sha256_of(Path(artifact["path"])) == artifact["sha256"]
    with tarfile.open(artifact["path"]) as package:
        assert package.getnames() == ["liba.so"]
    assert buildkit(*build).json["status"] == "cached"
    verified = buildkit("verify", ran.json["manifest"], "--engine", quick_engine, "--json").succeeded()
    assert [(one["file"], one["verdict"]) for one in verified.json["wheels"]] == [("liba.tar", "identical")]
    smoked = buildkit("smoke", ran.json["manifest"], "--cpu")
    assert smoked.code == 2 and "no wheel to try" in smoked.err
    audited = buildkit("audit", artifact["path"])
    assert audited.code == 2 and "manifest holds the audit of its artifacts" in audited.err
    misspelt = buildkit(*build, "--set=bazel.artifacts=//:pakage")
    assert misspelt.code == 1 and "`bazel.artifacts`" in misspelt.json["error"]["fix"]

    leaks = buildkit(*build, "--set=bazel.flags=--action_env=RPATH=-Wl,-rpath,/opt/toolchain/lib")
    assert (leaks.code, leaks.json["stage"]) == (1, "audit") and "liba.tar/liba.so" in leaks.err


def test_targets_that_can_give_no_wheel_stop_before_compiling(buildkit, quick_engine):
    write_workspace(buildkit.folder / "src", LIBRARY, {"a.cc": "does not compile"})
    profile = write_profile(buildkit.folder / "p.yaml", bazel={"targets": ["//:library"]})
    ran = buildkit("build", profile, "--engine", quick_engine, "--json")
    assert (ran.code, ran.json["stage"]) == (1, "fetch")
    assert "only liba.so" in ran.err and "`bazel.artifacts`" in ran.err


def test_watch_does_not_take_them_for_an_edit_and_stops_quietly(buildkit, quick_engine):
    write_workspace(buildkit.folder / "src", LIBRARY, {"a.cc": 'extern "C" int a() { return 1; }'})
    profile = write_profile(buildkit.folder / "p.yaml", bazel={"targets": None, "artifacts": ["//:package"]})
    (out := buildkit.folder / "src/dist").mkdir()
    process = buildkit.start("build", profile, "--engine", quick_engine, "--watch", "--out", out)
    try:
        assert any(line.startswith("Watching for changes") for line in process.stderr)
        time.sleep(3)  # in which a watch that saw its own output would build again
    finally:
        process.send_signal(signal.SIGINT)
    said = process.stderr.read()
    assert (finish(process).code, said.strip()) == (130, "")
    assert list(out.glob("*.artifacts/liba.tar"))
