"""Real servers as child processes, on loopback."""

import os
import signal
import socket
import subprocess
import time
from contextlib import ExitStack, contextmanager, suppress

import pytest
import requests

PATIENCE = 300


def free_ports(count):
    with ExitStack() as stack:
        sockets = [stack.enter_context(socket.create_server(("127.0.0.1", 0))) for _ in range(count)]
        return [each.getsockname()[1] for each in sockets]


def direct_session():
    session = requests.Session()
    session.trust_env = False
    return session


@contextmanager
def running(command, log, is_ready, **options):
    """Yields the process once `is_ready` says so. An OSError from that means not yet."""
    with log.open("wb") as output:
        words = list(map(str, command))
        process = subprocess.Popen(words, stdout=output, stderr=output, start_new_session=True, **options)
    try:
        _wait_until(is_ready, process, log)
        yield process
    finally:
        kill_group(process)


def kill_group(process):
    with suppress(ProcessLookupError):
        os.killpg(process.pid, signal.SIGKILL)
    process.wait()


def _wait_until(is_ready, process, log):
    deadline = time.monotonic() + PATIENCE
    while process.poll() is None and time.monotonic() < deadline:
        with suppress(OSError):
            if is_ready():
                return
        time.sleep(0.1)
    pytest.fail(f"The server did not start:\n{log.read_text()[-3000:]}")
