"""Carrying a command's output to where it would have gone, byte for byte."""

import os
import select
import sys
import termios
import threading
import tty
from contextlib import suppress

from knownfix.cli.running.transcript import Transcript

_CHUNK_BYTES = 1 << 16
# More than a pipe holds. What comes after that is not the ended command's.
_LAST_CHUNKS = 512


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


def open_relays() -> list[Relay]:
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
