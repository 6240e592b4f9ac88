"""What a command printed, in bounded memory."""

_START_BYTES = 1 << 20
_END_BYTES = 4 << 20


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
