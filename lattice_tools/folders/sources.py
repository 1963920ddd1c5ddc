"""Reading every file of a folder that may hold labels or a split, and naming those that fail."""

import re
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

from . import standards
from .layout import part_in, part_named
from .names import Names, Namesakes, shared_folders
from .standards import OtherFormat
from .tables import NamesNoImage, Table, as_table, read_text, rows_in

#: The largest table that is read, and the largest file of COCO, in megabytes.
MAX_TABLE, MAX_COCO = 100, 500

_SIDECARS = {".xml": "Pascal VOC", ".txt": "YOLO"}
_YAML = {".yaml", ".yml"}
#: The extensions of the files that are read.
TEXT = {".csv", ".tsv", ".txt", ".json", ".jsonl", ".xml", ".names", ".labels"} | _YAML
_ALWAYS_TABLES = {".csv", ".tsv", ".jsonl", ".xlsx", ".xls", ".ods", ".parquet"}
#: The extensions of the files that may hold labels.
SUFFIXES = TEXT | _ALWAYS_TABLES | {".mat", ".npy", ".npz", ".pkl", ".h5"}

_TELLING = re.compile("label|class|categor|annot|truth|split|fold(?!er)|metadata", re.IGNORECASE)
_PROSE = re.compile(r"(readme|licen[cs]e)\..*", re.IGNORECASE)
_ANSWERS = re.compile("submission|predict", re.IGNORECASE)
_CLASS_NAMES = re.compile(r"classes\.txt|.*\.(names|labels)", re.IGNORECASE)
_IMAGE_NAME = re.compile(r"\.(jpe?g|png|tiff?|bmp|webp)\b", re.IGNORECASE)
_OWN_TABLES = "path,group,kind,match,score", "path,label,score", "path,label,group,fold"


class Sources:
    """The tables and annotations among some files.

    Parameters
    ----------
    files : list of Path
        The files of a folder that have one of `SUFFIXES`.
    names : Names
        The folder's photographs.
    given : Path, optional
        A file that the user chose. If it cannot be read, that raises ValueError.

    Attributes
    ----------
    tables : list of Table
        What they say of the photographs. That of ``given`` comes first.
    doubts : list of str
        Why a table cannot be read, though it may hold the labels.
    notes : list of str
        The encodings that were assumed.
    """

    def __init__(self, files: Sequence[Path], names: Names, given: Path | None = None) -> None:
        self.tables: list[Table] = []
        self.doubts: list[str] = []
        self.notes: list[str] = []
        self._names = names
        self._reasons: dict[str, list[Path]] = defaultdict(list)
        self._yolo_classes: dict[Path, dict[str, str]] = {}
        if given is not None:
            try:
                self.tables.append(self._table(given))
            except ValueError as error:
                raise ValueError(f"{given} cannot be used: {error}") from None
            files = [x for x in files if x.resolve() != given.resolve()]

        files = [x for x in files if not _PROSE.fullmatch(x.name)]
        sidecars = self._sidecars(files)
        taken = {file for own in sidecars for file in own}
        self._has_yolo = any(own[0].suffix.lower() == ".txt" for own in sidecars)
        self._has_voc_split = any(map(is_voc_list, files))
        for file in files:
            if file not in taken:
                self._try(file)
        for own in sidecars:
            self._read_sidecars(own)

    @property
    def unused(self) -> list[str]:
        """A sentence for each reason why files that look like labels were not read."""
        sentences = []
        for reason, (first, *others) in self._reasons.items():
            more = f" (like {len(others):,} more)" if others else ""
            sentences.append(f"{self._names.shown(first)}{more} was not used: {reason}.")
        return sentences

    def _sidecars(self, files: Sequence[Path]) -> list[list[Path]]:
        """Return the sets of files, each in one folder, that are named like the images."""
        alike = defaultdict(list)
        for file in files:
            is_title = _is_telling(file.stem) and not re.search(r"\d", file.stem)
            if not is_title and not _CLASS_NAMES.fullmatch(file.name):
                alike[file.parent, file.suffix.lower()].append(file)
        return [
            own
            for (_, suffix), own in alike.items()
            if suffix in _SIDECARS or len(own) > 2  # or results.csv would describe results.png
            if 2 * sum(bool(self._names.fitting(x.stem)) for x in own) >= len(own)
        ]

    def _try(self, file: Path) -> None:
        try:
            self._read(file)
        except (NamesNoImage, OtherFormat) as error:
            if self._looks_like_labels(file):
                self._reasons[str(error)].append(file)
        except (OSError, ValueError) as error:
            if file.suffix.lower() in _ALWAYS_TABLES or _is_telling(self._names.shown(file)):
                self.doubts.append(f"{self._names.shown(file)} cannot be used: {error}")
            elif self._looks_like_labels(file):
                self._reasons[str(error)].append(file)

    def _read(self, file: Path) -> None:
        suffix = file.suffix.lower()
        if suffix in _YAML:
            self._yolo_classes[file] = standards.yolo_classes(file)
            self.tables += standards.yolo_parts(file, self._names)
        elif self._has_yolo and _CLASS_NAMES.fullmatch(file.name):
            self._yolo_classes[file] = standards.yolo_classes(file)
        elif self._has_voc_split and "ImageSets" in file.parts and not is_voc_list(file):
            self._reasons["the split is that of ImageSets/Main"].append(file)
        elif suffix not in TEXT or suffix == ".xml":
            raise OtherFormat
        elif _ANSWERS.search(file.name) or _start_of(file).startswith(_OWN_TABLES):
            self._reasons["it holds a program's answers, and needs --labels"].append(file)
        else:
            self.tables.append(self._table(file))

    def _table(self, file: Path) -> Table:
        suffix = file.suffix.lower()
        if suffix in SUFFIXES - TEXT:
            raise ValueError("it is not plain text, so save it as CSV")
        limit = MAX_COCO if suffix == ".json" else MAX_TABLE
        if file.stat().st_size > limit * 10**6:
            raise ValueError(f"it has over {limit} MB, so keep only the rows of these images")
        text, encoding = read_text(file)
        if suffix == ".json":
            table = standards.read_coco(file, text, self._names)
        else:
            rows = standards.json_rows(text) if suffix == ".jsonl" else rows_in(text, self._names)
            table = as_table(file, rows, self._names)
        if encoding:
            self.notes.append(
                f"{table.name} is not UTF-8, and was read in the encoding {encoding}. "
                "If its names look wrong, save it as UTF-8."
            )
        return table

    def _read_sidecars(self, files: list[Path]) -> None:
        """Read a folder's files of Pascal VOC or of YOLO, which describe one image each."""
        standard = _SIDECARS.get(files[0].suffix.lower())
        if standard is None:
            self._reasons[str(OtherFormat())] += files
            return
        classes, objects = self._classes_near(files[0]), {}
        for file in files:
            name = self._names.shown(file.with_suffix(""))
            try:
                self._names.find(name, file)
                if standard == "YOLO":
                    objects[name] = standards.yolo_objects(file, classes)
                else:
                    objects[name] = standards.voc_objects(file)
            except Namesakes:
                self._reasons["several images have its name"].append(file)
            except (OSError, ValueError) as error:
                self._reasons[str(error)].append(file)
        if any(map(self._names.fitting, objects)):
            table = standards.objects_table(files[0], standard, objects, self._names)
            table.name = f"{self._names.shown(files[0].parent)}/*{files[0].suffix}"
            self.tables.append(table)

    def _classes_near(self, file: Path) -> dict[str, str]:
        """Return YOLO's nearest names of classes, or none if two lists that differ are as near."""
        nearness = {path: shared_folders(path, file) for path in self._yolo_classes}
        nearest = [path for path in nearness if nearness[path] == max(nearness.values())]
        lists = [self._yolo_classes[path] for path in nearest]
        if all(classes == lists[0] for classes in lists):
            return lists[0] if lists else {}
        self._reasons["other files give YOLO's classes other names"] = nearest
        return {}

    def _looks_like_labels(self, file: Path) -> bool:
        if file.suffix.lower() in _ALWAYS_TABLES or _is_telling(self._names.shown(file)):
            return True
        return file.suffix.lower() in TEXT and bool(_IMAGE_NAME.search(_start_of(file)))


def is_voc_list(file: Path) -> bool:
    """Say whether a file is one of Pascal VOC's lists of the images in a part."""
    return file.parent.parts[-2:] == ("ImageSets", "Main") and bool(part_named(file.stem))


def _is_telling(path: str) -> bool:
    """Say whether a file's name, or a folder's above it, speaks of labels or of a split."""
    return bool(_TELLING.search(path) or part_in(Path(path).stem))


def _start_of(file: Path) -> str:
    try:
        with file.open(encoding="utf-8-sig", errors="replace") as text:
            return text.read(10_000)
    except OSError:  # reading it whole will name the fault
        return ""
