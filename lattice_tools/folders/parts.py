"""One part of the split for each image, from the folders, the tables and the lists."""

import re
from collections import defaultdict
from collections.abc import Sequence
from itertools import combinations
from pathlib import Path

from . import headings
from .columns import part_columns, values_in
from .entries import BY_FOLDERS, Entry, Listing, in_short
from .layout import part_named, without_part
from .sources import is_voc_list
from .tables import Table

#: The part of each image that has one.
Parts = dict[Path, str]

_HELD_OUT = "test", "validation"


def take_parts(listing: Listing, tables: Sequence[Table], chosen: Sequence[Table]) -> None:
    """Give the entries their parts and roles.

    The folders count first, then the tables that the user chose, then COCO, Pascal VOC and YOLO,
    and then the rest. A split is not used if it contradicts an earlier one, or one of its own rank.
    Only a column of a chosen table overrules the folders.
    """
    parts = {x.path: x.part for x in listing.entries if x.part not in ("", "unlabelled")}
    used = [BY_FOLDERS] if parts else []
    for name, own in _in_columns(listing, chosen).items():
        if _contradict(own, parts):
            listing.notes.append(f"The parts in {name} replace those of {used[-1]}.")
        parts, used = parts | own, [*used, name]

    specified = [x for x in tables if x not in chosen and (x.standard or is_voc_list(x.path))]
    rest = [x for x in tables if x not in chosen and x not in specified]
    for splits in (
        _in_lists(listing, chosen),
        _in_lists(listing, specified),
        _in_columns(listing, rest) | _in_lists(listing, rest),
    ):
        for name, own in _agreeing(listing, splits, parts, used).items():
            if own.keys() - parts.keys():
                parts, used = parts | own, [*used, name]

    if used and BY_FOLDERS not in used and not _is_a_split(parts, listing.entries):
        if len(parts) < len(listing.entries):
            listing.unused.append(f"{used[0]} gives no split, since no other part is listed.")
        parts, used = {}, []
    listing.split_by = in_short(used)
    entries = [x._replace(part=parts.get(x.path, x.part)) for x in listing.entries]
    listing.entries = with_roles(entries)
    _name_strays(listing)


def family(table: Table) -> tuple[Path, str]:
    """Return what the lists of one split share, as ``train_0.csv`` and ``test_0.csv`` do."""
    return table.path.parent.resolve(), without_part(table.path.name)


def with_roles(entries: list[Entry]) -> list[Entry]:
    """Say of each entry whether it trains or tests, if any has a part."""
    if not any(x.part for x in entries):
        return entries
    known = {x.label for x in entries if x.part == "train"}
    tested = {x.label for x in entries if x.part == "test"}
    is_placeholder = len(tested) == 1 and re.match("un(known|label)", min(tested))
    if known and is_placeholder and not tested & known:
        entries = [x._replace(label="") if x.part == "test" else x for x in entries]
    test, validation = ([bool(x.label) for x in entries if x.part == y] for y in _HELD_OUT)
    stands_in = not test or not any(test) and 2 * sum(validation) > len(validation)
    roles = {"": "train", "train": "train", "validation": "test" if stands_in else "train"}
    return [x._replace(role=roles.get(x.part, "test")) for x in entries]


def _in_columns(listing: Listing, tables: Sequence[Table]) -> dict[str, Parts]:
    splits = {}
    for table in tables:
        found = part_columns(table)
        for heading in table.columns:
            name = f"{table.name}, column {heading}"
            if heading in found:
                splits[name] = {x: part_named(y) for x, y in values_in(table, heading).items()}
            elif headings.SPLIT.fullmatch(heading):
                cells = values_in(table, heading).values()
                odd = next((cell for cell in cells if not part_named(cell)), None)
                reason = f"{odd!r} is not train, val or test" if odd else "it is empty"
                listing.unused.append(f"{name} gives no split: {reason}.")
    return splits


def _in_lists(listing: Listing, tables: Sequence[Table]) -> dict[str, Parts]:
    """Return the split of each family of lists. An image that is also listed to train, trains."""
    families = defaultdict(list)
    for table in tables:
        if table.part and not part_columns(table):
            families[family(table)].append(table)
    splits = {}
    for lists in families.values():
        if sum(x.part == "train" for x in lists) > 1:
            lists = [x for x in lists if "trainval" not in x.path.name.lower()]
        name = ", ".join(dict.fromkeys(x.name for x in lists))
        parts: Parts = {}
        twice = set()
        for table in sorted(lists, key=lambda x: ("train", "validation", "test").index(x.part)):
            twice |= {x for x in table.images if parts.setdefault(x, table.part) != table.part}
        if twice:
            listing.unused.append(
                f"{name}: {len(twice):,} images, such as {min(twice).name}, are listed in two "
                "parts. That is a leak, so they are not held out."
            )
        splits[name] = parts
    return splits


def _agreeing(
    listing: Listing, splits: dict[str, Parts], known: Parts, used: list[str]
) -> dict[str, Parts]:
    """Return the splits that contradict neither the known parts nor each other."""
    kept = {name: own for name, own in splits.items() if not _contradict(own, known)}
    for name in splits:
        if name not in kept:
            reason = f"it contradicts that of {in_short(used)}"
            listing.unused.append(f"The split in {name} was not used, since {reason}.")
    if any(_contradict(*pair) for pair in combinations(kept.values(), 2)):
        listing.unused.append(
            f"These splits contradict each other, so none was used: {in_short(list(kept))}. "
            "Choose one by giving a file of it with --labels."
        )
        return {}
    return kept


def _contradict(one: Parts, other: Parts) -> bool:
    return any(other.get(image, part) != part for image, part in one.items())


def _is_a_split(parts: Parts, entries: list[Entry]) -> bool:
    """Say whether there are two parts, or else a held-out one and other images to train on."""
    names = set(parts.values())
    usable = [x for x in entries if x.label] or entries
    return len(names) > 1 or names != {"train"} and any(x.path not in parts for x in usable)


def _name_strays(listing: Listing) -> None:
    """Name the images that a split leaves out, or the folders of one that was not recognised."""
    strays = [x.path.relative_to(listing.root) for x in listing.entries if not x.part]
    if listing.split_by and strays:
        listing.notes.append(
            f"Images in no part count as training images: {len(strays):,}, such as "
            f"{strays[0].as_posix()}."
        )
        return
    homes = [set(folders) for folders in {x.parent.parts for x in strays}]
    dividing = set().union(*homes) - set.intersection(*homes) if homes else set()
    if named := sorted(x for x in dividing if part_named(x) not in ("", "unlabelled")):
        listing.unused.append(
            f"The folders named {', '.join(named)} give no split, since that needs two parts "
            "side by side at the top, or in every class."
        )
