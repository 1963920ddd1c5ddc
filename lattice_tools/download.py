"""Install a data set from its owners' archives, whole or not at all."""

import hashlib
import re
import zipfile
import zlib
from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from lattice_core._base.progress import watched

from .datasets import MSRC, Graz02, Published, Scenes15

#: The most bytes that one archive may unpack to. The largest official one needs a tenth of it.
MAX_UNPACKED = 4 << 30


class Archive(NamedTuple):
    """A zip file's address, a pattern that one of its members matches, and its MD5 if known."""

    url: str
    member: str
    md5: str | None = None

    @property
    def name(self) -> str:
        """The file's name."""
        return self.url.rpartition("/")[2]


class Source(NamedTuple):
    """A data set, its terms of use, and its archives."""

    kind: type[Published]
    terms: str
    archives: tuple[Archive, ...]


#: What ``lattice data fetch`` knows. The addresses are untested.
SOURCES = {
    "graz02": Source(
        Graz02,
        "No licence is published; the photographs belong to their authors at TU Graz, and some "
        "show identifiable people. Cite Opelt, Pinz, Fussenegger and Auer, PAMI 28(3), 2006.",
        (  # the first two names are guesses: they come first so that a wrong one costs no time
            Archive(Graz02.home + "groundtruth_GRAZ_02_900_images.zip", r"bike_\d+_gt\."),
            Archive(Graz02.home + "none.zip", r"bg_graz_\d+\."),
            Archive(Graz02.home + "bike.zip", r"bike_\d+\."),
            Archive(Graz02.home + "cars.zip", r"carsgraz_\d+\."),
            Archive(Graz02.home + "person.zip", r"person_\d+\."),
        ),
    ),
    "msrc2": Source(
        MSRC,
        "Microsoft Research licence: non-commercial use only, derivative works included. "
        "Cite Shotton, Winn, Rother and Criminisi, ECCV 2006.",
        (
            Archive(
                "http://jamie.shotton.org/work/data/TextonBoostSplits.zip",
                r"validation\.txt",
                "4d392500f08030b410f6d8c521b9f4c3",
            ),
            Archive(MSRC.home, r"1_1_s\.", "8fcd292c7f1e69f91a2ef513746bd52c"),
        ),
    ),
    "scenes15": Source(
        Scenes15,
        "No licence is published; the photographs belong to their authors. Cite Lazebnik, Schmid "
        "and Ponce 2006, Fei-Fei and Perona 2005, and Oliva and Torralba 2001.",
        (Archive(Scenes15.home, r"image_0001\.", "58828019197b2ad0a7efb472e7a85c2a"),),
    ),
}


def install(
    source: Source,
    data: Path,
    local: Sequence[Path] = (),
    mirror: str | None = None,
    checksums: bool = True,
) -> Path:
    """Unpack a data set into its folder under ``data``, and return that folder.

    Parameters
    ----------
    local : sequence of Path
        Zip files, or folders of them, to use in place of downloads. Contents count, not names.
    mirror : str, optional
        An address that serves the archives under their own names.
    checksums : bool
        Refuse an archive whose MD5 is known and differs.
    """
    target = data / source.kind.key
    if target.exists():
        raise FileExistsError(f"{target} is in the way, and incomplete; move or delete it first")
    data.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(prefix=".fetch-", dir=data) as scratch:
        unpacked = Path(scratch) / source.kind.key
        for archive in source.archives:
            file = _pick(archive, local) if local else _download(archive, mirror, scratch)
            if checksums and archive.md5:
                _check(file, archive.md5)
            _unpack(file, unpacked)
        try:
            source.kind(unpacked)
        except FileNotFoundError as error:
            lack = str(error).replace(f" in {unpacked}", "").partition("; get it")[0]
            raise OSError(f"the archives are incomplete, so nothing is installed: {lack}") from None
        unpacked.rename(target)
    return target


def _download(archive: Archive, mirror: str | None, folder: str) -> Path:
    import pooch

    pooch.get_logger().setLevel("WARNING")
    url = f"{mirror.rstrip('/')}/{archive.name}" if mirror else archive.url
    downloader = pooch.HTTPDownloader(progressbar=watched(), timeout=60, chunk_size=1 << 16)
    try:
        return Path(pooch.retrieve(url, None, archive.name, folder, downloader=downloader))
    except OSError as error:
        raise OSError(f"cannot download {url} ({error}); get it by hand and use --from") from None


def _pick(archive: Archive, local: Sequence[Path]) -> Path:
    files = [
        f
        for path in local
        for f in (sorted(path.glob("*.[zZ][iI][pP]")) if path.is_dir() else [path])
    ]
    damaged = ""
    for file in sorted(files, key=lambda file: file.name != archive.name):
        try:
            with zipfile.ZipFile(file) as zipped:
                names = zipped.namelist()
        except zipfile.BadZipFile:
            damaged = f" ({file} is truncated, or not a zip file)"
            continue
        if any(re.match(archive.member, Path(name).name.lower()) for name in names):
            return file
    raise FileNotFoundError(f"no archive given holds the files of {archive.url}{damaged}")


def _check(file: Path, expected: str) -> None:
    with file.open("rb") as stream:
        found = hashlib.file_digest(stream, lambda: hashlib.md5(usedforsecurity=False)).hexdigest()
    if found != expected:
        raise ValueError(
            f"{file.name} has the MD5 checksum {found}, not {expected}: it is corrupt, or another "
            "version, which --no-checksum accepts"
        )


def _unpack(file: Path, folder: Path) -> None:
    try:
        with zipfile.ZipFile(file) as zipped:
            if sum(member.file_size for member in zipped.infolist()) > MAX_UNPACKED:
                raise ValueError(f"{file.name} would unpack to over {MAX_UNPACKED:,} bytes")
            zipped.extractall(folder)  # keeps every member inside the folder, and makes no links
    except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError) as error:
        raise OSError(f"{file.name} is corrupt ({error}); download it again") from None
