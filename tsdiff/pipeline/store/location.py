"""Files in a folder or under an S3 prefix. A file appears whole or not at all."""

import os
import re
from collections.abc import Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from datetime import timedelta
from functools import cached_property
from pathlib import Path
from urllib.parse import urlsplit

from obstore.exceptions import BaseError
from obstore.store import LocalStore, S3Store

from tsdiff.errors import InputError
from tsdiff.pipeline.errors import SweepError

# Requests to S3 that overlap, to hide its latency.
CONNECTIONS = 16


class StoreError(SweepError):
    """The disk or the bucket refused."""


def _cause(error: Exception) -> str:
    """An S3 reply can repeat the access key, and an endpoint can hold a password."""
    text = str(error)
    if code := re.search(r"<Code>(\w+)</Code>", text):
        return code[1]
    return re.sub(r"\w+://\S+", "the server", text.partition("\n")[0].partition("<")[0])


class Location:
    def __init__(self, where: str | os.PathLike[str]) -> None:
        self.name = os.fspath(where)
        self.folder: Path | None = None
        if not self.name:
            raise InputError("The store's path is empty: give a folder, such as results.zarr.")
        if "://" not in self.name:
            self.folder = Path(self.name).expanduser().resolve()
            return
        url = urlsplit(self.name)
        if url.scheme != "s3" or not url.netloc:
            raise InputError("A store is a folder or s3://BUCKET/PREFIX: give one of those.")
        if "@" in self.name or url.query or ":" in url.netloc:
            raise InputError(
                "An S3 address holds only a bucket and a prefix: put the rest in "
                "AWS_ACCESS_KEY_ID, AWS_SECRET_ACCESS_KEY and AWS_ENDPOINT_URL."
            )

    @cached_property
    def objects(self) -> LocalStore | S3Store:
        if self.folder:
            return LocalStore(self.folder)
        endpoint = os.environ.get("AWS_ENDPOINT_URL") or os.environ.get("AWS_ENDPOINT", "")
        return S3Store.from_url(
            self.name.rstrip("/"),
            client_options={"allow_http": endpoint.startswith("http://")},
            retry_config={"max_retries": 6, "retry_timeout": timedelta(seconds=60)},
        )

    @contextmanager
    def trying(self, action: str) -> Iterator[None]:
        try:
            yield
        except (BaseError, OSError) as error:
            raise StoreError(f"Cannot {action} {self.name}: {_cause(error)}.") from None

    def create(self) -> None:
        if self.folder:
            with self.trying("create"):
                self.folder.mkdir(parents=True, exist_ok=True)

    def entries(self) -> set[str]:
        """The names at the top. Where the location is itself a file, that file's name."""
        with self.trying("read"):
            if self.folder is None:
                found = self.objects.list_with_delimiter()
                return {*found["common_prefixes"], *(file["path"] for file in found["objects"])}
            if self.folder.is_dir():
                return {path.name for path in self.folder.iterdir()}
            return {self.folder.name} if self.folder.exists() else set()

    def paths(self, prefix: str) -> list[str]:
        with self.trying("read"):
            return sorted(file["path"] for page in self.objects.list(prefix) for file in page)

    def read(self, path: str, first: int | None = None) -> bytes:
        """A file, or its `first` bytes. A missing file reads as empty."""
        with self.trying("read"), suppress(FileNotFoundError):
            if first:
                return bytes(self.objects.get_range(path, start=0, length=first))
            return bytes(self.objects.get(path).bytes())
        return b""

    def stamp(self, path: str) -> str | None:
        """A value that changes when the file is written again; None if it is missing."""
        with self.trying("read"), suppress(FileNotFoundError):
            file = self.objects.head(path)
            return f"{file['e_tag']} {file['last_modified']}"
        return None

    def write(self, path: str, content: bytes) -> None:
        with self.trying("write to"):
            self.objects.put(path, content, use_multipart=False)

    def write_all(self, files: Mapping[str, bytes]) -> None:
        with ThreadPoolExecutor(1 if self.folder else CONNECTIONS) as pool:
            list(pool.map(self.write, files, files.values()))

    def delete(self, *paths: str) -> None:
        with self.trying("write to"), suppress(FileNotFoundError):
            self.objects.delete(paths)
