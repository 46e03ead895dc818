"""One `git fetch` through this user's network, with its failures sorted by cause."""

import os
import re
import select
import subprocess
from collections.abc import Sequence
from contextlib import suppress

import psutil

from buildkit.context import Context
from buildkit.errors import BuildError, InputError, says_disk_is_full
from buildkit.network.env import host_environment, network_environment
from buildkit.source.store import Store, git_command
from buildkit.util.credentials import redact, reveal_in_url, split_login

_NO_SUCH_REF = re.compile("couldn't find remote ref|unadvertised object|does not support shallow")
_REFUSED = re.compile(
    "not found|not appear to be a git repository|not a git repository|Authentication failed|could not read "
    "(Username|Password)|Permission denied|Host key verification|dubious ownership|returned error: 40[0134]|"
    "not valid: is this a git|unable to find remote helper|is not supported|not exported|URL rejected|"
    "bad/illegal format|cannot run ssh"
)
_UNTRUSTED = re.compile("certificate (problem|verif|subject name)|no alternative certificate", re.IGNORECASE)
_PROXY_REFUSAL = re.compile(r"(error:|response|code) 407\b")
_PROGRESS = re.compile(r"(remote: )?(\w+ (objects|deltas|connectivity):|Total \d|From )")
_ARRIVED = re.compile(rb"Resolving deltas: 100%[^\n]*\n$")
# Variables that would point git at another repository than the store.
_REPOSITORY_VARIABLES = ("GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_OBJECT_DIRECTORY", "GIT_COMMON_DIR")
# A login on the command line would be there for every user of this machine to see.
_HELPER = r"""!printf 'username=%s\npassword=%s\n' "$BUILDKIT_GIT_USER" "$BUILDKIT_GIT_PASSWORD" #"""
# A server may think for a while before it packs a large history.
_PATIENCE = 3


def fetch_once(context: Context, store: Store, url: str, refs: Sequence[str], options: Sequence[str]) -> bool:
    """Runs `git fetch` once. False means that the remote has no such ref."""
    url = context.settings.mirrored(reveal_in_url(url, context.secrets))
    # Unlike other commands, a fetch reads the user's configuration: it holds their credentials.
    env = {name: value for name, value in os.environ.items() if name not in _REPOSITORY_VARIABLES}
    env |= {"GIT_DIR": str(store.path), "GIT_TERMINAL_PROMPT": "0", "LC_ALL": "C", "GIT_PROGRESS_DELAY": "0"}
    config = ["fetch.unpackLimit=1"]  # only a pack that is kept whole reports its progress
    if url.startswith(("http://", "https://")):
        env |= _web_variables(context, url)
        if login := context.settings.login_for(url):
            url = split_login(url)[0]
            helper = f"credential.{'/'.join(url.split('/')[:3])}.helper"
            config += [f"{helper}=", f"{helper}={_HELPER}"]
            env |= {"BUILDKIT_GIT_USER": login.user, "BUILDKIT_GIT_PASSWORD": login.password}
    command = git_command(*(word for setting in config for word in ("-c", setting)))
    command += ["fetch", "--progress", "--no-tags", "--no-recurse-submodules", *options, "--", url, *refs]
    code, errors = _run(command, env, context.settings.network_timeout * _PATIENCE)
    lines = re.split("[\r\n]+", redact(errors.decode(errors="replace")))
    said = " ".join(line.strip().removeprefix("fatal: ") for line in lines if not _PROGRESS.match(line))
    if "not our ref" in said:  # it gives single commits, so fetching everything would not find this one
        raise InputError(
            f"{redact(url)} has no commit, tag or branch `{said.partition('not our ref ')[2][:40]}`.",
            "Correct `ref`. If it is a fork's commit, name that fork in `git`.",
        )
    if code == 0 or _NO_SUCH_REF.search(said):
        return code == 0
    for left in store.path.glob("objects/pack/tmp_*"):
        left.unlink(missing_ok=True)
    if says_disk_is_full(said):
        raise store.failure(errors)
    raise _by_cause(redact(url), "it stalled" if code is None else said.strip())


def _web_variables(context: Context, url: str) -> dict[str, str]:
    settings = context.settings
    names_a_bundle = {"REQUESTS_CA_BUNDLE", "SSL_CERT_FILE"} & os.environ.keys()
    # Otherwise git's own configuration may name one.
    has_bundle = settings.ca_bundle or (names_a_bundle and "GIT_SSL_CAINFO" not in os.environ)
    env = host_environment(context) if has_bundle else network_environment(settings, None)
    # curl reads fewer forms of entry than people write.
    return env | ({"no_proxy": "*"} if settings.is_in_no_proxy(url) else {})


def _run(command: Sequence[str], env: dict[str, str], silence: float) -> tuple[int | None, bytes]:
    """Runs git, and returns its exit code, or None if it stalled, and its error output.
    git itself waits for ever on ssh and git:// connections."""
    errors = b""
    quiet = subprocess.DEVNULL
    with subprocess.Popen(command, env=env, stdin=quiet, stdout=quiet, stderr=subprocess.PIPE) as process:
        assert process.stderr
        try:
            # Once the objects are here, git checks them in silence, and only the disk can be slow.
            while select.select(
                [process.stderr], [], [], None if _ARRIVED.search(errors[-300:]) else silence
            )[0]:
                if not (chunk := os.read(process.stderr.fileno(), 1 << 16)):
                    break
                errors = errors[-(1 << 16) :] + chunk
            else:
                return process.poll(), errors
            return process.wait(), errors
        finally:
            if process.poll() is None:
                _kill_with_helpers(process.pid)


def _kill_with_helpers(pid: int) -> None:
    with suppress(psutil.NoSuchProcess):
        git = psutil.Process(pid)
        helpers = git.children(recursive=True)
        git.terminate()  # which lets it remove its lock files
        for helper in helpers:
            with suppress(psutil.NoSuchProcess):
                helper.kill()


def _by_cause(shown: str, said: str) -> Exception:
    from buildkit.network.http import network_failure, proxy_refusal, untrusted  # slow, and seldom needed

    reason = f"Cannot fetch {shown}: {said[:300]}"
    if _UNTRUSTED.search(said):
        return untrusted(shown)
    if _PROXY_REFUSAL.search(said):
        return proxy_refusal(shown)
    if _REFUSED.search(said):
        fix = "Check the URL. For a private remote, make `git ls-remote` work on it without a prompt."
        return BuildError(reason, fix, "missing-download")
    if shown.startswith(("/", "file:")):
        return InputError(reason, "That repository may be damaged. Run `git fsck` in it, or clone it again.")
    return network_failure(reason, resumes=False)
