"""Run a command as if knownfix were not there, and keep what it prints. Unix only.

Signals are passed on to the command, and its output is passed on byte for byte.
"""

import os
import resource
import select
import signal
import sys
import termios
import threading
import tty
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import NoReturn

_FROM_KEYBOARD = {signal.SIGINT, signal.SIGQUIT}
_PASSED_ON = {
    *_FROM_KEYBOARD, signal.SIGTERM, signal.SIGHUP, signal.SIGUSR1, signal.SIGUSR2,
    signal.SIGALRM, signal.SIGWINCH,
}  # fmt: skip
_AWAITED = {*_PASSED_ON, signal.SIGCHLD}
_IGNORED_BY_PYTHON = (signal.SIGPIPE, signal.SIGXFSZ)
_INTERRUPTIONS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGPIPE)
_SHELL_SIGNAL_BASE = 128
_CHUNK_BYTES = 1 << 16
# More than a pipe holds. What comes after that is not the ended command's.
_LAST_CHUNKS = 512
_START_BYTES = 1 << 20
_END_BYTES = 4 << 20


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
    relays = _open_relays()
    # A signal that is ignored, even by default, may be discarded before anybody waits for it.
    for number in (signal.SIGCHLD, signal.SIGWINCH):
        signal.signal(number, lambda *_: None)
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


def _spawn(command: Sequence[str], relays: Sequence["Relay"], mask: Iterable[int]) -> int:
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


def _wait_for(pid: int, relays: Sequence["Relay"]) -> int:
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


class Relay:
    """Stands in for one or both of our output streams: as a terminal if they are one."""

    def __init__(self, streams: tuple[int, ...]) -> None:
        self.streams = streams
        self.transcript = Transcript()
        self.failure: OSError | None = None  # why output was lost, unless its reader had gone
        self._target = streams[0]
        self._is_terminal = os.isatty(self._target)
        self._outlet, self.inlet = _open_terminal() if self._is_terminal else os.pipe()
        self._stop_heard, self._stop_said = os.pipe()
        self._thread = threading.Thread(target=self._carry, daemon=True)
        self._is_open = True
        self._closing = threading.Lock()
        self.resize()

    def start(self) -> None:
        """Call once the command holds the inlet."""
        os.close(self.inlet)
        self._thread.start()

    def resize(self) -> None:
        with self._closing, suppress(termios.error):
            if self._is_terminal and self._is_open:
                termios.tcsetwinsize(self._outlet, termios.tcgetwinsize(self._target))

    def finish(self) -> None:
        """Call once the command has ended. Returns when all that it wrote has been passed on."""
        os.close(self._stop_said)
        self._thread.join()
        if self._is_open:
            self._hand_over()

    def _carry(self) -> None:
        chunks_left = _LAST_CHUNKS
        while chunks_left:
            ready, _, _ = select.select([self._outlet, self._stop_heard], [], [])
            if self._outlet not in ready:
                return
            if not self._pass_on():
                # If our reader has gone, this is how the command finds out.
                with self._closing:
                    os.close(self._outlet)
                    self._is_open = False
                return
            chunks_left -= self._stop_heard in ready

    def _pass_on(self) -> bool:
        try:
            chunk = os.read(self._outlet, _CHUNK_BYTES)
        except OSError:  # which is how a terminal says that it has no more writers
            return False
        self.transcript.add(chunk)
        try:
            _write_all(self._target, chunk)
        except OSError as error:
            self.failure = None if isinstance(error, BrokenPipeError) else error
            return False
        return bool(chunk)

    def _hand_over(self) -> None:
        """The command left a process running, which must neither be waited for nor be cut off."""
        actions = [
            (os.POSIX_SPAWN_DUP2, self._outlet, 0),
            (os.POSIX_SPAWN_DUP2, self._target, 1),
            (os.POSIX_SPAWN_OPEN, 2, os.devnull, os.O_WRONLY, 0),
        ]
        with suppress(OSError):
            os.posix_spawn("/bin/cat", ["cat"], {}, file_actions=actions)


def _open_relays() -> list[Relay]:
    """One for each stream or, if both go to one place, a single one that keeps their order."""
    streams: dict[tuple[int, int], tuple[int, ...]] = {}
    for number, stream in enumerate([sys.__stdout__, sys.__stderr__], 1):
        if stream is not None:
            file = os.fstat(number)
            place = (file.st_dev, file.st_ino)
            streams[place] = (*streams.get(place, ()), number)
    return [Relay(numbers) for numbers in streams.values()]


def _open_terminal() -> tuple[int, int]:
    outlet, inlet = os.openpty()
    tty.setraw(inlet)  # it is for the real terminal to translate line ends
    return outlet, inlet


def _write_all(target: int, chunk: bytes) -> None:
    while chunk:
        try:
            chunk = chunk[os.write(target, chunk) :]
        except BlockingIOError:  # another program that shares the stream made it non-blocking
            select.select([], [target], [])


class Transcript:
    """The start and the end of a stream, which is where errors are."""

    def __init__(self) -> None:
        self._start = bytearray()
        self._end = bytearray()
        self._has_gap = False

    def add(self, chunk: bytes) -> None:
        (self._start if len(self._start) < _START_BYTES else self._end).extend(chunk)
        if len(self._end) > _END_BYTES:
            del self._end[:-_END_BYTES]
            self._has_gap = True

    def content(self) -> bytes:
        return bytes(self._start + (b"\n" if self._has_gap else b"") + self._end)
