"""One quick pass that keeps the parts of a log where a failure can be, in bounded memory.

Hundreds of patterns over gigabytes would take minutes. A handful of plain substring searches finds
where the errors are, and the rules then read only those places, the start and the end.
"""

from collections import deque
from collections.abc import Iterable, Iterator
from typing import NamedTuple

_END_OF_RUN = b"Elapsed time: "
_ANCHORS = (
    b"ERROR: ",
    b"rror: ",
    b"FAILED",
    b"FATAL: ",
    b"Server terminated abr",
    b"No space left on device",
    _END_OF_RUN,
)
_OVERLAP = max(map(len, _ANCHORS))

# In blocks. A failed action's command line can fill several before the compiler's own words come.
_HEAD, _TAIL, _AFTER_ANCHOR = 2, 10, 3
_FIRST_HITS, _RUNS = 3, 3


class Excerpt(NamedTuple):
    line: int
    data: bytes


class _Block(NamedTuple):
    position: int
    line: int
    data: bytes


def select(blocks: Iterable[bytes], first_line: int) -> list[Excerpt]:
    head: list[_Block] = []
    tail: deque[_Block] = deque(maxlen=_TAIL)
    # For each Bazel run and each anchor, the blocks around its first few hits and its last one.
    runs: deque[dict[bytes, list[list[_Block]]]] = deque([{}], maxlen=_RUNS)
    filling: list[list[_Block]] = []
    line, carried = first_line, b""
    for position, data in enumerate(blocks):
        block = _Block(position, line, data)
        line += data.count(b"\n")
        if position < _HEAD:
            head.append(block)
        for window in filling:
            window.append(block)
        filling = [window for window in filling if len(window) < _AFTER_ANCHOR + 2]
        searched, carried = carried + data, data[-_OVERLAP:]
        # The search for a single byte is many times quicker, and often settles it.
        if found := [anchor for anchor in _ANCHORS if anchor[0] in searched and anchor in searched]:
            window = [tail[-1] if tail else block, block]
            filling.append(window)
            for anchor in found:
                runs[-1].setdefault(anchor, [])[_FIRST_HITS:] = [window]
            if _END_OF_RUN in found:
                runs.append({})
        tail.append(block)
    windows = [window for run in runs for hits in run.values() for window in hits]
    return list(_joined(sorted({*head, *tail, *(block for window in windows for block in window)})))


def _joined(blocks: list[_Block]) -> Iterator[Excerpt]:
    start = 0
    for end, block in enumerate(blocks, 1):
        if end == len(blocks) or blocks[end].position != block.position + 1:
            line, data = blocks[start].line, b"".join(part.data for part in blocks[start:end])
            # Without its start, a warning could pass for an error.
            cut = data.find(b"\n", 0, len(blocks[start].data)) + 1 if blocks[start].position else 0
            yield Excerpt(line + bool(cut), data[cut:])
            start = end
