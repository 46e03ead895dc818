import json
import re
from urllib.parse import quote

import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

from buildkit.context import Context
from buildkit.context.home import Home
from buildkit.errors import InputError
from buildkit.manifest.model import recipe_key
from buildkit.profile.load import load_profile
from buildkit.rebuild.secrets import with_secrets
from buildkit.render import bazel_word, with_secret_values
from buildkit.runner.resolve import resolve
from buildkit.util.credentials import redact, redact_argument
from tests.support.projects import write_files, write_profile, write_workspace

VALUES = st.text(st.sampled_from("ab &=\"'\\$#{}[],:@%é"), max_size=12).map(
    lambda text: f"HIDDEN{text}HIDDEN"
)
INLINE = [
    (["--remote_header=Authorization=Bearer {}"], "Authorization"),
    (["--bes_header=x-anything={}"], "x_anything"),
    (["--remote_header", "x-key={}"], "x_key"),
    (["--action_env=NPM_AUTH={}"], "NPM_AUTH"),
    (["--repo_env", "GITHUB_PAT={}"], "GITHUB_PAT"),
    (["--repo_env=hfToken={}"], "hfToken"),
    (["--copt=-DAPI_KEY={}"], "API_KEY"),
    (["--//tools:password={}"], "password"),
    (["--password", "{}"], "password"),
    (["--repo_env=INDEX=https://me:{}@pypi.test/simple"], "PYPI_TEST_PASSWORD"),
    (["--repo_env=DATA=https://host.test/a?ref=1&X-Amz-Signature={}"], "X_Amz_Signature"),
    (["--action_env=ALL=http://host.test/,DB_PASS={}"], "DB_PASS"),
]


@pytest.fixture(scope="module")
def recipe_with(tmp_path_factory):
    folder = tmp_path_factory.mktemp("secrets")
    write_workspace(folder / "src", "")

    def make(**keys):
        context = Context(Home(folder / "home"), offline=True)
        return resolve(load_profile(str(write_profile(folder / "p.yaml", **keys))), context)

    make.folder = folder
    return make


@pytest.mark.parametrize(("words", "name"), INLINE)
def test_an_inline_credential_is_refused_and_both_fixes_work(recipe_with, monkeypatch, words, name):
    def flags(value):
        return {"flags": [word.replace("{}", value) for word in words]}

    with pytest.raises(InputError, match=rf"yaml:\d+: `bazel.flags` holds a credential, {name},") as refused:
        recipe_with(bazel=flags("HIDDEN"))
    assert "HIDDEN" not in refused.value.message + refused.value.fix
    declared, public = map(yaml.safe_load, re.findall(r"(?m)^(?:secrets:\n  |public: ).*", refused.value.fix))
    monkeypatch.setenv(name, "HIDDEN")
    recipe = recipe_with(bazel=flags(f"{{secret:{name}}}"), **declared)
    assert "HIDDEN" not in recipe.model_dump_json() + repr(recipe)
    as_public = recipe_with(bazel=flags("HIDDEN"), **public)
    assert as_public.bazelrc == with_secret_values(recipe.bazelrc, recipe.secret_values)
    assert not as_public.secret_values


@pytest.mark.parametrize(
    "keys",
    [
        {"bazel": {"repo_env": {"DB_PASSWORD": "123456"}}},
        {"bazel": {"repo_env": {"DB_PASSWORD": "12 HIDDEN", "A_SECRET": "$uperHIDDEN"}}},
        {"bazel": {"run": ["//:upload --api-key HIDDEN {out}"]}},
        {"test": {"flags": ["--test_env=HF_TOKEN=HIDDEN"]}},
        {"source": {"git": "https://HIDDEN@git.test/a", "ref": "main"}},
        {"pins": {"a": {"url": "https://git.test/a.tgz?private_token=HIDDEN", "sha256": "0" * 64}}},
        {"toolchain": {"setup": ["curl https://me:HIDDEN@host.test/a"]}},
        {"smoke": {"requirements": ["a @ https://me:HIDDEN@host.test/a.whl"]}},
    ],
)
def test_a_credential_is_refused_under_any_key(recipe_with, keys):
    with pytest.raises(InputError, match="holds a credential") as refused:
        recipe_with(**keys)
    assert "HIDDEN" not in refused.value.message + refused.value.fix


@pytest.mark.slow
@given(value=VALUES)
def test_a_declared_value_reaches_bazel_whole_and_no_log(recipe_with, value):
    write_files(recipe_with.folder, {"value": value})
    recipe = recipe_with(secrets={"A": {"file": "value"}}, bazel={"repo_env": {"A_TOKEN": "{secret:A}"}})
    real = with_secret_values(recipe.bazelrc, recipe.secret_values)
    assert bazel_word(f"--repo_env=A_TOKEN={value}") in real
    assert "HIDDEN" not in redact(f"it said {value} at /{quote(value, safe='')}.", [value])


def test_ordinary_flags_stay_as_they_are_in_the_recipe_and_in_logs(recipe_with):
    flags = (
        "--copt=-DEOS_TOKEN=50256",
        "--copt=-DMAX_TOKEN=0x7fffffffU",
        "--action_env=EOS_TOKEN=<|endoftext|>",
        "--remote_default_exec_properties=cache-silo-key=linux",
        "--define=use_auth=true",
        "--define=cache_key=0123456789abcdef",
        "--action_env=TOKEN_FILE=/a",
        "--action_env=HF_TOKEN",
        "--google_credentials=/etc/account.json",
        "--copt=-fpass-plugin=x.so",
        "--copt=-Rpass=inline",
        "--copt=-debug-pass=Structure",
        "--repo_env=URL=https://host.test/a?format=tar.gz&X-Odd=0123456789",
        "--repo_env=REMOTE=ssh://git@host.test/a",
    )
    recipe = recipe_with(bazel={"flags": flags})
    assert (recipe.plan.profile_flags, recipe.secret_values) == (flags, {})
    assert [redact(redact_argument(flag)) for flag in flags] == list(flags)


def test_a_logged_command_line_holds_no_credential():
    assert redact_argument("bazel.repo_env.DB_PASSWORD=a b&c") == "bazel.repo_env.DB_PASSWORD=REDACTED"
    assert redact_argument("A=http://host.test/,DB_PASS=x") == "A=http://host.test/,DB_PASS=REDACTED"


def test_only_a_secret_that_can_reach_a_wheel_is_part_of_the_identity(recipe_with, monkeypatch):
    def key(header, variable):
        monkeypatch.setenv("A", header)
        monkeypatch.setenv("B", variable)
        flags = ["--remote_header=key={secret:A}", "--action_env=B={secret:HEADER_B}"]
        return recipe_key(
            recipe_with(secrets={"A": {"env": "A"}, "HEADER_B": {"env": "B"}}, bazel={"flags": flags})
        )

    assert key("one", "one") == key("two", "one") != key("one", "two")


def test_a_profile_can_name_a_variable_or_a_file(recipe_with, monkeypatch):
    keys = {
        "secrets": {"A": {"env": "MY_A"}, "B": {"file": "b.txt"}},
        "bazel": {"repo_env": {"PAIR": "{secret:A}:{secret:B}"}},
    }
    with pytest.raises(InputError, match="MY_A, which is not set"):
        recipe_with(**keys)
    monkeypatch.setenv("MY_A", "one")
    with pytest.raises(InputError, match=r"Cannot read .*b\.txt"):
        recipe_with(**keys)
    write_files(recipe_with.folder, {"b.txt": "two\r\n".encode("utf-16")})
    with pytest.raises(InputError, match="not UTF-8"):
        recipe_with(**keys)
    write_files(recipe_with.folder, {"b.txt": "two\r\n".encode("utf-8-sig")})
    recipe = recipe_with(**keys)
    assert "PAIR=one:two" in with_secret_values(recipe.bazelrc, recipe.secret_values)


@pytest.mark.parametrize(
    ("keys", "said"),
    [
        ({"bazel": {"repo_env": {"A": "{secret:A}"}}}, "does not name"),
        ({"secrets": {"A": {"env": "PATH"}}}, "nothing uses"),
        (
            {"secrets": {"A": {"env": "PATH"}}, "toolchain": {"setup": ["echo {secret:A}"]}},
            "cannot hold a secret",
        ),
    ],
)
def test_a_secret_that_could_not_be_filled_in_is_refused(recipe_with, keys, said):
    with pytest.raises(InputError, match=said):
        recipe_with(**keys)


def test_a_rebuild_asks_by_name_and_reads_no_variable_by_itself(recipe_with, monkeypatch):
    monkeypatch.setenv("EOS_TOKEN", "endoftext")
    flags = ["--action_env=EOS_TOKEN={secret:EOS_TOKEN}", "--remote_header=a={secret:A}"]
    recipe = recipe_with(
        secrets={name: {"env": "EOS_TOKEN"} for name in ("EOS_TOKEN", "A")}, bazel={"flags": flags}
    )
    stored = type(recipe).model_validate(json.loads(recipe.model_dump_json()))
    of_format_1 = stored.model_copy(update={"bazelrc": re.sub(r"\{secret:\w+\}", "REDACTED", stored.bazelrc)})
    for one in (stored, of_format_1):
        with pytest.raises(InputError, match="leaves out EOS_TOKEN, which"):
            with_secrets(one, {})
        whole = with_secrets(one, {"EOS_TOKEN": "given"})
        real = with_secret_values(whole.bazelrc, whole.secret_values)
        assert "EOS_TOKEN=given" in real and "REDACTED" not in real and "{secret" not in real
