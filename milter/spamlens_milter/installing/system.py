"""The machine that is being set up, and changes to it that can be shown before they are made."""

import difflib
import os
import shutil
import subprocess
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

from spamlens.errors import SpamlensError

FILES = Path(__file__).parent
"""Holds `conf` and `systemd`."""


class Change(NamedTuple):
    """Something that is not yet as it should be."""

    description: str
    make: Callable[[], object]
    revert: Callable[[], object] = lambda: None
    """For when a later change fails, so that the next run does not take the work for done."""


def run(*command: str | Path) -> str:
    """A system program's output. Raises SpamlensError with its own words if it fails."""
    program = shutil.which(command[0], path=f"{os.environ.get('PATH', '')}:/usr/sbin:/usr/bin:/sbin:/bin")
    if program is None:
        raise SpamlensError(f"{command[0]} is not installed.")
    done = subprocess.run([program, *command[1:]], capture_output=True, text=True, stdin=subprocess.DEVNULL, cwd="/")
    if done.returncode:
        raise SpamlensError(f"`{' '.join(map(str, command))}` failed: {(done.stderr or done.stdout).strip()}")
    return done.stdout


def succeeds(*command: str | Path) -> bool:
    try:
        run(*command)
    except SpamlensError:
        return False
    return True


def has_systemd() -> bool:
    return Path("/run/systemd/system").is_dir()


def command(*words: str | Path) -> Change:
    return Change("Run: " + " ".join(map(str, words)), lambda: run(*words))


def read(path: Path) -> str:
    return path.read_bytes().decode("utf-8", "surrogateescape") if path.exists() else ""


def file_holds(path: Path, text: str, mode: int = 0o644) -> Iterator[Change]:
    """The change, if any, that gives a file this text. An existing file keeps its owner and mode."""

    def write(text: str = text) -> None:
        target = path.resolve()
        target.parent.mkdir(parents=True, exist_ok=True)
        fresh = target.with_name(f".{target.name}.new")
        fresh.touch(0o600)
        fresh.write_bytes(text.encode("utf-8", "surrogateescape"))
        if target.exists():
            shutil.chown(fresh, target.stat().st_uid, target.stat().st_gid)
        fresh.chmod(target.stat().st_mode if target.exists() else mode)
        fresh.replace(target)

    if not path.exists():
        yield Change(f"Write {path}", write, path.unlink)
    elif (old := read(path)) != text:
        lines = list(difflib.unified_diff(old.splitlines(), text.splitlines(), n=0))[2:]
        yield Change(
            "\n    ".join([f"Edit {path}", *(line for line in lines if line[0] != "@")]), write, lambda: write(old)
        )


def file_is_gone(path: Path) -> Iterator[Change]:
    if path.exists():
        yield Change(f"Remove {path}", lambda: shutil.rmtree(path) if path.is_dir() else path.unlink())


def folder_exists(path: Path, user: str, group: str, mode: int) -> Iterator[Change]:
    if not path.is_dir() or (path.owner(), path.group(), path.stat().st_mode & 0o7777) != (user, group, mode):
        yield command("install", "-d", "-o", user, "-g", group, "-m", f"{mode:o}", path)


def owned_by(path: Path, user: str) -> Iterator[Change]:
    """A trial run as root leaves files that the service could not use."""
    if path.is_dir() and any(each.lstat().st_uid == 0 and not each.is_symlink() for each in [path, *path.iterdir()]):
        yield command("chown", "-R", "-h", user, path)


def with_block(text: str, block: str, comment: str = "#") -> str:
    """The text with our block at its end, or in place of the one that it has. An empty block removes it."""
    begin, end = f"{comment} spamlens: begin\n", f"{comment} spamlens: end\n"
    before, _, rest = text.partition(begin)
    after = rest.partition(end)[2]
    return before + ("\n" * (before[-1:] not in "\n") + begin + block + end if block else "") + after
