"""Starting a command, passing signals to it, and ending as it did."""

import os
import resource
import signal
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import NoReturn

from knownfix.cli.running.relay import Relay, open_relays

_FROM_KEYBOARD = {signal.SIGINT, signal.SIGQUIT}
_PASSED_ON = {
    *_FROM_KEYBOARD, signal.SIGTERM, signal.SIGHUP, signal.SIGUSR1, signal.SIGUSR2,
    signal.SIGALRM, signal.SIGWINCH,
}  # fmt: skip
_AWAITED = {*_PASSED_ON, signal.SIGCHLD}
_IGNORED_BY_PYTHON = (signal.SIGPIPE, signal.SIGXFSZ)
_INTERRUPTIONS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGPIPE)
_SHELL_SIGNAL_BASE = 128


@dataclass(frozen=True, slots=True)
class Ending:
    status: int  # the exit code, or minus the signal that killed it
    output: bytes
    write_failure: OSError | None  # why its output could not be passed on

    @property
    def is_failure(self) -> bool:
        """Whether something went wrong, which it did not if somebody stopped the command."""
        number = -self.status if self.status < 0 else self.status - _SHELL_SIGNAL_BASE
        return self.status != 0 and number not in _INTERRUPTIONS


def run_command(command: Sequence[str]) -> Ending:
    """Run it to its end, with our input and output. Raises `OSError` if it cannot start."""
    relays = open_relays()
    signal.signal(signal.SIGCHLD, signal.SIG_DFL)  # if it were ignored, the status would be lost
    old_mask = signal.pthread_sigmask(signal.SIG_BLOCK, _AWAITED)
    try:
        pid = _spawn(command, relays, old_mask)
        for relay in relays:
            relay.start()
        status = _wait_for(pid, relays)
    finally:
        signal.signal(signal.SIGINT, signal.SIG_DFL)
        signal.pthread_sigmask(signal.SIG_SETMASK, old_mask)
    for relay in relays:
        relay.finish()
    # A crash prints nothing itself: these words are the shell's, and are what people report.
    last_words = [(signal.strsignal(-status) or "").encode()] if status < 0 else []
    output = [relay.transcript.content() for relay in relays] + last_words
    failure = next((relay.failure for relay in relays if relay.failure), None)
    return Ending(status, b"\n".join(filter(None, output)), failure)


def end_with(status: int) -> NoReturn:
    """Exit with this code or, if it is negative, die of that signal."""
    if status < 0:
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))  # the core that matters is the command's
        with suppress(OSError):  # SIGKILL has no handler to reset
            signal.signal(-status, signal.SIG_DFL)
        signal.raise_signal(-status)
    # At once: an orderly exit changes the code if it cannot flush a stream.
    os._exit(status if status >= 0 else _SHELL_SIGNAL_BASE - status)


def _spawn(command: Sequence[str], relays: Sequence[Relay], mask: Iterable[int]) -> int:
    return os.posix_spawnp(
        command[0],
        list(command),
        _given_environment(),
        file_actions=[
            (os.POSIX_SPAWN_DUP2, relay.inlet, stream)
            for relay in relays
            for stream in relay.streams
        ],
        setsigmask=mask,
        setsigdef=_IGNORED_BY_PYTHON,
    )


def _given_environment() -> Mapping[bytes, bytes]:
    """The environment as we got it, where Linux tells: Python adds to it in the C locale."""
    try:
        entries = Path("/proc/self/environ").read_bytes().split(b"\0")
    except OSError:
        return os.environb
    return dict(entry.split(b"=", 1) for entry in entries if entry.find(b"=") > 0)


def _wait_for(pid: int, relays: Sequence[Relay]) -> int:
    while True:
        number, reached_both = _next_signal()
        if number == signal.SIGWINCH:
            for relay in relays:
                relay.resize()
        if number != signal.SIGCHLD and not reached_both:
            with suppress(PermissionError):  # a command such as sudo runs as somebody else
                os.kill(pid, number)
        ended, status = os.waitpid(pid, os.WNOHANG)
        if ended:
            return os.waitstatus_to_exitcode(status)


def _next_signal() -> tuple[int, bool]:
    """A signal, and whether it is a key that the terminal has also sent to the command."""
    if hasattr(signal, "sigwaitinfo"):
        received = signal.sigwaitinfo(_AWAITED)
        from_kernel = received.si_code > 0
        return received.si_signo, from_kernel and received.si_signo in _FROM_KEYBOARD
    number = signal.sigwait(_AWAITED)  # macOS does not tell who sent it
    return number, number in _FROM_KEYBOARD and os.isatty(0)
