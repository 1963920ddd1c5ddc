"""Annotations that have a specification: COCO, Pascal VOC, YOLO and ``metadata.jsonl``."""

import io
import json
import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

from .layout import part_in
from .names import Names
from .tables import NamesNoImage, Rows, Table, as_table, read_text, rows_in

_YOLO_LINE = re.compile(r"(\d+)(\.0*)?(\s+[-+.\de]+){4,}")  # a class, and a box or an outline
_YOLO_PARTS = {"train": "train", "val": "validation", "test": "test"}


class OtherFormat(ValueError):
    """A file is in none of the formats that are read."""

    def __init__(self) -> None:
        super().__init__("the format is not COCO, Pascal VOC, YOLO, JSON Lines or CSV")


def objects_table(
    path: Path, standard: str, objects: Mapping[str, Sequence[str]], names: Names
) -> Table:
    """Make a row for each object, given the classes of the objects under each image's name."""
    table = Table(path, names.shown(path), [], {"label": []}, standard=standard)
    for name, found in names.find_all(objects, path).items():
        if not found:
            table.absent.append(name)
        for image in found:
            for label in objects[name] or [""]:
                table.images.append(image)
                table.columns["label"].append(label)
    if not table.images:
        raise NamesNoImage("it names none of these images")
    return table


def read_coco(path: Path, text: str, names: Names) -> Table:
    """Read COCO's ``images``, ``annotations`` and ``categories``. Its name may give a part."""
    content = _from_json(text)
    try:
        classes = {x["id"]: str(x["name"]) for x in content.get("categories", [])}
        by_image = defaultdict(list)
        for annotation in content.get("annotations", []):
            for found in annotation.get("segments_info", [annotation]):  # panoptic, or plain
                if (number := found.get("category_id")) is not None:
                    by_image[str(annotation["image_id"])].append(classes.get(number, str(number)))
        objects = {x["file_name"].strip(): by_image[str(x["id"])] for x in content["images"]}
    except (AttributeError, KeyError, TypeError):
        raise OtherFormat from None
    table = objects_table(path, "COCO", objects, names)
    table.part = part_in(path.stem)
    return table


def voc_objects(path: Path) -> list[str]:
    """Return the class of each object in a file of Pascal VOC."""
    try:
        annotation = ElementTree.fromstring(read_text(path)[0])
    except ElementTree.ParseError:
        raise ValueError("it is damaged XML") from None
    if annotation.tag != "annotation":
        raise OtherFormat
    return [found.findtext("name", "").strip() for found in annotation.findall("object")]


def yolo_objects(path: Path, classes: Mapping[str, str]) -> list[str]:
    """Return the class of each object in a file of YOLO: its name if known, or else its number."""
    objects = []
    for line in filter(None, map(str.strip, read_text(path)[0].splitlines())):
        if not (match := _YOLO_LINE.fullmatch(line)):
            raise OtherFormat
        objects.append(classes.get(match[1], match[1]))
    return objects


def yolo_classes(path: Path) -> dict[str, str]:
    """Return the name under each class's number, from ``data.yaml`` or a list of names."""
    is_yaml = path.suffix.lower() in (".yaml", ".yml")
    listed = _yolo_settings(path)["names"] if is_yaml else read_text(path)[0].splitlines()
    pairs = listed.items() if isinstance(listed, dict) else enumerate(listed)
    return {str(number): str(name).strip() for number, name in pairs if name}


def yolo_parts(path: Path, names: Names) -> list[Table]:
    """Return the images of each part in ``data.yaml``, which names folders or lists of images."""
    settings, tables = _yolo_settings(path), []
    for key, part in _YOLO_PARTS.items():
        places = settings.get(key) or []
        places = places if isinstance(places, list) else [places]
        places = [f"{settings.get('path', '')}/{place}" for place in places]
        images = [image for place in places for image in _images_at(place, path, names)]
        if images:
            tables.append(Table(path, names.shown(path), images, part=part, standard="YOLO"))
    return tables


def json_rows(text: str) -> Rows:
    """Turn JSON Lines into rows under a header. Each of an image's ``objects`` gets its own."""
    records = []
    for number, line in enumerate(io.StringIO(text, newline=None)):
        if not line.strip():
            continue
        if not isinstance(record := _from_json(line.strip(), number), dict):
            raise OtherFormat
        objects = record.get("objects")
        classes = isinstance(objects, dict) and objects.get("category", objects.get("categories"))
        if isinstance(classes, list):
            boxed = {key: value for key, value in record.items() if key != "objects"} | {"bbox": ""}
            records += [boxed | {"category": label} for label in classes or [""]]
        else:
            records.append(record)
    header = list({key: None for record in records for key in record})
    return [header, *([_as_cell(record.get(key)) for key in header] for record in records)]


def _from_json(text: str, lines_before: int = 0) -> Any:
    try:
        return json.loads(text)
    except json.JSONDecodeError as error:
        line = lines_before + error.lineno
        raise ValueError(f"line {line} is not JSON ({error.msg})") from None
    except RecursionError:
        raise OtherFormat from None


def _as_cell(value: Any) -> str:
    if isinstance(value, list):
        return "|".join(map(_as_cell, value))
    return "" if value is None else str(value)


def _yolo_settings(path: Path) -> dict[str, Any]:
    import yaml  # slow to import

    try:
        settings = yaml.load(read_text(path)[0], yaml.BaseLoader)  # so that a class "no" is text
    except yaml.YAMLError:
        raise ValueError("it is damaged YAML") from None
    if not isinstance(settings, dict) or not isinstance(settings.get("names"), list | dict):
        raise OtherFormat
    return settings


def _images_at(place: str, settings: Path, names: Names) -> list[Path]:
    """Find a folder or a list by the end of its path, since the start is another machine's."""
    steps = [step for step in re.split(r"[\\/]", place) if step not in ("", ".", "..")]
    for start in range(len(steps)):
        target = settings.parent.joinpath(*steps[start:])
        if target.is_dir():
            return [image for image in names.images if image.is_relative_to(target)]
        if target.is_file():
            return as_table(target, rows_in(read_text(target)[0], names), names).images
    return []
