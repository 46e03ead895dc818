from buildkit.context import Context
from buildkit.context.home import Home
from buildkit.profile.lock import Environment
from buildkit.toolchain import prefix
from tests.support.projects import write_files


def test_a_damaged_prefix_is_installed_again_outside_an_engine_too(tmp_path, monkeypatch):
    """`smoke` and `image` each install a Python by itself."""
    installed = []
    monkeypatch.setattr(prefix, "_install", lambda *it: installed.append(write_files(it[-1], {"a": "sound"})))
    context, wanted = Context(Home(tmp_path)), {"python": Environment(specs=("python",), packages=())}
    for _ in range(2):
        file = prefix.install_prefixes(context, wanted)["python"] / "a"
    assert len(installed) == 1
    file.write_text("")
    prefix.install_prefixes(context, wanted)
    assert file.read_text() == "sound"
