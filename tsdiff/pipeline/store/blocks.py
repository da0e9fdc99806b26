"""The blocks that a store holds, and where each one is."""

import threading
from array import array
from collections import OrderedDict
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

from tsdiff.pipeline.errors import SweepError
from tsdiff.pipeline.store.location import CONNECTIONS, Location, StoreError
from tsdiff.pipeline.store.manifest import RECORD
from tsdiff.pipeline.store.packs import Pack, Span

_FOLDER = f"{RECORD}/blocks"
_CACHE_BYTES = 64 * 2**20


class Stored(NamedTuple):
    start: int
    stop: int
    file: int
    offset: int
    size: int


class Blocks:
    def __init__(self, location: Location) -> None:
        self._location = location
        self._names: list[str] = []
        # Stored's fields, block after block: tuples would take five times the memory.
        self._by_job: dict[str, array[int]] = {}
        self._recent: OrderedDict[int, bytes] = OrderedDict()
        self._recent_bytes = 0
        self._hardware: set[str] = set()
        self._damaged: list[str] = []

    def scan(self, stop: threading.Event | None = None) -> None:
        """Read and check every file. The blocks of a damaged one count as never computed."""
        paths = self._location.paths(_FOLDER)
        names = [path.rpartition("/")[2] for path in paths if path.endswith(".blocks")]
        with ThreadPoolExecutor(CONNECTIONS) as pool:
            for first in range(0, len(names), CONNECTIONS):
                if stop and stop.is_set():
                    raise SweepError("The run was cancelled.")
                some = names[first : first + CONNECTIONS]
                for name, pack in zip(some, pool.map(self._fetch, some), strict=True):
                    if pack:
                        self.register(pack)
                    else:
                        self._damaged.append(name)

    def discard_damaged(self) -> int:
        """Returns how many there were."""
        for name in self._damaged:
            self._location.delete(f"{_FOLDER}/{name}")
        return len(self._damaged)

    def _fetch(self, name: str) -> Pack | None:
        pack = Pack(name, self._location.read(f"{_FOLDER}/{name}"))
        return pack if pack.is_intact else None

    def land(self, pack: Pack) -> None:
        """Safe from any thread, and from any run: a name always means the same bytes."""
        self._location.write(f"{_FOLDER}/{pack.name}", pack.content)

    def register(self, pack: Pack) -> dict[Span, Stored]:
        file = len(self._names)
        self._names.append(pack.name)
        self._remember(file, pack.content)
        hardware, index = pack.contents()
        self._hardware.add(hardware)
        found = {span: Stored(span.start, span.stop, file, *place) for span, *place in index}
        for span, stored in found.items():
            self._by_job.setdefault(span.key, array("q")).extend(stored)
        return found

    def attributes(self) -> dict[str, str]:
        return {"hardware": ", ".join(sorted(self._hardware))}

    def of(self, key: str) -> list[Stored]:
        fields = iter(self._by_job.get(key, ()))
        return list(map(Stored._make, zip(*[fields] * len(Stored._fields), strict=True)))

    def read(self, block: Stored) -> bytes:
        if block.file in self._recent:
            self._recent.move_to_end(block.file)
        elif pack := self._fetch(self._names[block.file]):
            self._remember(block.file, pack.content)
        else:
            raise StoreError(f"A file of blocks in {self._location.name} was damaged just now.")
        return self._recent[block.file][block.offset : block.offset + block.size]

    def _remember(self, file: int, content: bytes) -> None:
        while self._recent and self._recent_bytes + len(content) > _CACHE_BYTES:
            self._recent_bytes -= len(self._recent.popitem(last=False)[1])
        self._recent[file] = content
        self._recent_bytes += len(content)
