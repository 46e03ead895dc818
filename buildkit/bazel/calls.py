"""Runs one Bazel command, with or without the network, and retries it by cause."""

import re
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from buildkit.bazel.backend import Backend
from buildkit.bazel.events import EVENTS, Events, event_lines
from buildkit.bazel.flags import bazel_release, build_flags, download_flags, startup_flags, step_flags
from buildkit.bazel.inputs import PRELUDE, DeclaredInputs
from buildkit.bazel.network_config import (
    BAZEL_LOGS,
    INBOX,
    NetworkConfig,
    certificate_config,
    download_rules,
    network_config,
)
from buildkit.bazel.pins import FORGET_PINS
from buildkit.bazel.python_toolchain import LINK_PYTHON
from buildkit.bazel.remote import RemoteExecution, RemoteFailedError
from buildkit.bazel.repositories import MAKE_ROOM_FOR_A_LOG, Repository, read_repositories
from buildkit.bazel.session import Session
from buildkit.bazel.steps import MissingRepositoryError, diagnose_step, failure_of, run_step
from buildkit.bazel.sync import State
from buildkit.engine.process import Step
from buildkit.util import paths

_PROGRESS = re.compile(r"\[([\d,]+) / ([\d,]+)\]")
_LACKS_A_REPOSITORY = re.compile(
    "fetch of repository|download is disabled|Error downloading|accessing registry"
)
# A step that was killed may have left secrets.
_AFRESH = f"rm -f {EVENTS} {INBOX} {' '.join(BAZEL_LOGS)}; {MAKE_ROOM_FOR_A_LOG}"
# A step that stalls may only be slow, so it gets this many times as long. The last stall is final.
_MORE_PATIENCE, _MOST_STALLS = 4, 3
_HAS_A_SERVER = (
    f'grep -qs "^bazel(" "/proc/$(cat {paths.OUTPUT_BASE}/server/server.pid.txt 2> /dev/null)/cmdline"'
)
_SERVER_DIED, _SERVER_OUTPUT = "Server terminated abruptly", f"{paths.OUTPUT_BASE}/server/jvm.out"
_LAST_LINES = 40
_FEW_CPUS = 4
_RUNS_ACTIONS = ("build", "run", "test", "coverage")


@dataclass
class BazelRunner:
    session: Session
    state: State
    is_replay: bool = False
    """A recorded build is repeated as it was: from no cached action, whatever today's checks say."""
    more_flags: tuple[str, ...] = ()
    compile_had_network: bool = False
    executed: int = 0
    cache_hits: int = 0
    carried_actions: int = 0
    flags_in_force: Sequence[str] = ()
    """Those of the last command, once every config was expanded."""
    _stalls: int = 0

    @cached_property
    def inputs(self) -> DeclaredInputs:
        return DeclaredInputs(self.session, self.state)

    @cached_property
    def backend(self) -> Backend:
        return Backend(self.session, self.state, self.call)

    def repositories(self) -> dict[str, Repository]:
        """Returns the unpinned repositories that Bazel has fetched here, each as it was last fetched."""
        known, pinned = read_repositories(self.session.workspace), self.session.recipe.plan.pinned
        return {name: known[name] for name in sorted(known) if name not in pinned}

    def call(
        self,
        verb: str,
        arguments: Sequence[str],
        *,
        network: bool = False,
        gpu: str | None = None,
        good_exits: Collection[int] = (0,),
        on_line: Callable[[str], None] = lambda line: None,
        may_lack_repositories: bool = False,
        through: Sequence[str] = (),
    ) -> Events:
        """Runs one Bazel command, retried by cause. Its build events stay in the workspace, at `EVENTS`.

        With `through`, that program is run instead, and gets Bazel's command line as its arguments.
        """
        runs_actions = verb in _RUNS_ACTIONS and "--nobuild" not in arguments and not (through and network)
        # Offline too: actions that are keyed for a remote cache may have come from it.
        self.compile_had_network |= runs_actions and (network or self.remote.is_configured)

        def watch(line: str) -> None:
            on_line(line)
            if progress := _PROGRESS.match(line):
                done, total = (int(number.replace(",", "")) for number in progress.groups())
                self.session.log.progress(done, total, "actions")

        def once(shared: bool) -> Events:
            config = self._network_config(network, shared)
            # The workers may have no GPU, and this machine's was asked for.
            local = ["--strategy=TestRunner=local"] if shared and gpu else []
            for_inputs = self.inputs.prepare(remote_executor=shared and bool(self.remote.executor))
            flags = [*(for_inputs if verb != "mod" else ()), *local]
            step = replace(self._step(verb, [*flags, *arguments], network, config, through), gpu=gpu)
            step = config.apply(self.session.workspace, replace(step, network=network or shared))
            return self._attempt(verb, step, good_exits, shared, watch, may_lack_repositories)

        def attempt() -> Events:
            while runs_actions and self.uses_remote:
                try:
                    return once(shared=True)
                except RemoteFailedError as failure:
                    self.remote.recover_from(failure)
            return once(shared=False)

        return self.session.context.retry(attempt)

    def command(self, verb: str, arguments: Sequence[str], config: NetworkConfig) -> list[str]:
        """Returns Bazel's command line. This machine's flags are added here, to be no part of an identity."""
        startup = [*startup_flags(self.session), *self.inputs.startup_flags, *config.bazel_startup]
        flags = download_flags(self.session)
        if verb != "mod":
            flags = [*build_flags(self.session, self.state, self.is_replay), *flags, *self.remote.key_flags()]
        return [paths.BAZEL, *startup, verb, *flags, *config.bazel_flags, *arguments]

    @cached_property
    def remote(self) -> RemoteExecution:
        session, settings = self.session, self.session.context.settings
        if (settings.remote_cache or settings.remote_executor) and not session.context.offline:
            settings = session.settings_inside
        return RemoteExecution(settings, session.log, session.toolchain.cache_id, not self.is_replay)

    @property
    def uses_remote(self) -> bool:
        return self.remote.is_configured and not (self.remote.given_up or self.session.context.offline)

    def _network_config(self, downloads: bool, shared: bool) -> NetworkConfig:
        if downloads:
            settings = self.session.settings_inside
            config = network_config(
                settings, download_rules(self.session.recipe, self.state.sources["src"], settings)
            )
            self.state.variables = config.env_without_logins
        else:
            config = certificate_config(self.session.context.settings) if shared else NetworkConfig()
            config.env, config.keeps_netrc = dict(self.state.variables), False
        # The JVM's optimising compiler takes a CPU, which only a server with hours of work earns back.
        works_for_long = not downloads and (
            self.session.keeps_server or self.session.recipe.profile.is_upstream
        )
        if self.session.budget.capacity.cpus <= _FEW_CPUS and not works_for_long:
            config.bazel_startup.append("--host_jvm_args=-XX:TieredStopAtLevel=1")
        if shared:
            self.remote.add_to(config, bazel_release(self.session))
        config.add_secrets_of(self.session.recipe)
        return config

    def _attempt(
        self,
        verb: str,
        step: Step,
        good_exits: Collection[int],
        shared: bool,
        on_line: Callable[[str], None],
        may_lack_repositories: bool,
    ) -> Events:
        session, lacks_a_repository, server_died = self.session, False, False

        def watch(line: str) -> None:
            nonlocal lacks_a_repository, server_died
            on_line(line)
            server_died |= _SERVER_DIED in line
            if not lacks_a_repository and _LACKS_A_REPOSITORY.search(line):
                lacks_a_repository = True
            elif shared:
                self.remote.watch(line)

        result = run_step(session, step, watch, stays=True, good_exits=good_exits)
        if server_died and result.failed:
            self._log_server_output()
        events = Events.read(event_lines(session.workspace))
        self.flags_in_force = events.flags
        self.executed += events.executed
        self.cache_hits += events.cache_hits
        if result.outcome.exit_code in good_exits:
            return events
        if lacks_a_repository and may_lack_repositories:
            raise MissingRepositoryError
        # After a good build, `bazel run` exits with the program's code, which means something else.
        exit_code = result.outcome.exit_code if verb != "run" else None
        diagnosis = diagnose_step(session, result, exit_code, events.failure_codes)
        if shared:
            self.remote.judge(result.outcome, diagnosis)
        self._stalls += result.outcome.stalled
        if self._stalls >= _MOST_STALLS:
            diagnosis = replace(diagnosis, retry=False)
        raise failure_of(session, result, diagnosis)

    def _log_server_output(self) -> None:
        """Copies the server's last output into the log, since its client does not say why it died."""
        output = self.session.workspace.read(_SERVER_OUTPUT) or b""
        for line in output.decode(errors="replace").splitlines()[-_LAST_LINES:]:
            self.session.log.output(line)

    def _step(
        self,
        verb: str,
        arguments: Sequence[str],
        network: bool,
        config: NetworkConfig,
        through: Sequence[str],
    ) -> Step:
        profile = self.session.recipe.profile
        flags = step_flags(self.session, verb, network)
        command = self.command(verb, [*flags, *self.more_flags, *arguments], config)
        step = self.session.limited(Step((), paths.SOURCE, self.session.recipe.plan.env, network))
        # A server that is running would not make the links again.
        prelude = [_AFRESH, LINK_PYTHON, f"{_HAS_A_SERVER} || {{ {FORGET_PINS}; }}"]
        start = "; ".join([*prelude, PRELUDE, " ".join(["exec", *through, '"$@"'])])
        silence = profile.retry.stall * (_MORE_PATIENCE if self._stalls else 1)
        return replace(step, command=("sh", "-c", start, "sh", *command), silence=silence)
