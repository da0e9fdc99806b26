"""The file that holds one task's blocks: a line of JSON, then each block's statistics.

Its name is the SHA-256 of its content. Workers make it, so the driver only lands bytes.
"""

import hashlib
import json
from collections.abc import Iterator, Sequence
from typing import NamedTuple, Self


class Span(NamedTuple):
    """Replicates start to stop of the job with this key."""

    key: str
    start: int
    stop: int


def name_of(content: bytes) -> str:
    return f"{hashlib.sha256(content).hexdigest()}.blocks"


class Pack(NamedTuple):
    name: str
    content: bytes

    @classmethod
    def of(cls, blocks: Sequence[tuple[Span, bytes]], hardware: str) -> Self:
        header = {"hardware": hardware, "blocks": [[*span, len(data)] for span, data in blocks]}
        content = b"".join([json.dumps(header).encode(), b"\n", *(data for _, data in blocks)])
        return cls(name_of(content), content)

    @property
    def is_intact(self) -> bool:
        return self.name == name_of(self.content)

    def contents(self) -> tuple[str, Iterator[tuple[Span, int, int]]]:
        """The hardware, and each block with the offset and the size of its bytes."""
        end = self.content.index(b"\n")
        header = json.loads(self.content[:end])

        def blocks(offset: int) -> Iterator[tuple[Span, int, int]]:
            for key, start, stop, size in header["blocks"]:
                yield Span(key, start, stop), offset, size
                offset += size

        return header["hardware"], blocks(end + 1)
