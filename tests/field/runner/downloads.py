"""Fetches pinned archives from the registries that apt and pip are set up to use."""

import hashlib
import html
import os
import re
import shutil
import subprocess
import sys
import tempfile
import urllib.error
import urllib.parse
import urllib.request
from pathlib import Path

from .commands import Failure
from .entries import Entry

DEBIAN_RELEASE = "bookworm"
APT_HELPER = Path("/usr/lib/apt/apt-helper")
TIMEOUT_SECONDS = 60


class Unreachable(Exception):
    """This machine cannot get at the registry. A registry that answers but lacks the file is a Failure."""


def output_of(*command: str | Path) -> subprocess.CompletedProcess[str]:
    # The width keeps pip from wrapping an address.
    environment = os.environ | {"LC_ALL": "C", "COLUMNS": "1000"}
    return subprocess.run(command, env=environment, capture_output=True, text=True, check=False)


def fetch_from_debian(pool_path: str, destination: Path) -> None:
    """An original archive keeps its place in the pool through Debian's revisions, and needs no deb-src line."""
    if not APT_HELPER.exists():
        raise Unreachable("apt is not installed")
    query = ["--no-release-info", "--format", "$(REPO_URI)", f"Release: {DEBIAN_RELEASE}", "Component: main"]
    mirrors = output_of("apt-get", "indextargets", *query).stdout.split()
    if not mirrors:
        raise Unreachable(f"apt has no source for Debian {DEBIAN_RELEASE}")
    errors = []
    for mirror in dict.fromkeys(mirrors):
        done = output_of(APT_HELPER, "download-file", mirror + pool_path, destination)
        if done.returncode == 0:
            return
        errors.append(next((line for line in done.stderr.splitlines() if line.startswith("E:")), done.stderr))
    all_lack_it = all(re.search(r"\s404\s", error) for error in errors)
    raise (Failure if all_lack_it else Unreachable)("\n".join(errors))


def pip_index() -> str:
    """pip's help is the one place where it shows the index in force, whether configured or built in."""
    found = re.search(
        r"--index-url.*?\(default (\S+)\)", output_of(sys.executable, "-m", "pip", "download", "-h").stdout
    )
    if not found:
        raise Unreachable("pip is not installed")
    return found[1].rstrip("/")


def fetch_from_pypi(project_and_file: str, destination: Path) -> None:
    """Reads the index itself, because `pip download` would build the package to learn its metadata."""
    project, file = project_and_file.split("/")
    try:
        with urllib.request.urlopen(f"{pip_index()}/{project}/", timeout=TIMEOUT_SECONDS) as page:
            targets = re.findall(r'href="([^"#]*)', page.read().decode())
            links = [urllib.parse.urljoin(page.url, html.unescape(target)) for target in targets]
        link = next((link for link in links if urllib.parse.urlsplit(link).path.endswith(f"/{file}")), None)
        if link is None:
            raise Failure(f"pip's index does not list {file}")
        with urllib.request.urlopen(link, timeout=TIMEOUT_SECONDS) as archive, destination.open("wb") as copy:
            shutil.copyfileobj(archive, copy)
    except OSError as error:
        lacks_it = isinstance(error, urllib.error.HTTPError) and error.code == 404
        raise (Failure if lacks_it else Unreachable)(f"{project_and_file}: {error}") from error


def sha256_of(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def archive_of(entry: Entry) -> Path:
    cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "adcc-field"
    archive = cache / Path(entry.debian or entry.pypi).name
    if archive.exists() and sha256_of(archive) == entry.sha256:
        return archive
    cache.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=cache) as folder:
        fetched = Path(folder) / archive.name
        if entry.debian:
            fetch_from_debian(entry.debian, fetched)
        else:
            fetch_from_pypi(entry.pypi, fetched)
        if (checksum := sha256_of(fetched)) != entry.sha256:
            raise Failure(f"{archive.name} has the checksum {checksum}, not {entry.sha256}")
        fetched.replace(archive)
    return archive
