"""What became of a reader's files when their folder was brought up to date."""

import shlex
from dataclasses import dataclass, field
from pathlib import Path

from ..upgrade import needs_upgrade


@dataclass
class Update:
    """Names of files, relative to the reader's folder."""

    #: The reader has changed these, and the book still has them.
    kept: list[str] = field(default_factory=list)
    #: The reader has changed these, and the book no longer has them.
    retired: list[str] = field(default_factory=list)
    #: The reader had not changed these, and the book no longer has them.
    removed: list[str] = field(default_factory=list)
    #: The reader had deleted or renamed these, and they are there again.
    restored: list[str] = field(default_factory=list)

    def remove(self, folder: Path, name: str) -> None:
        """Delete a file that has left the book, and its part's folder if that is then empty."""
        file = folder / name
        file.unlink()
        if not any(file.parent.iterdir()):
            file.parent.rmdir()
        self.removed.append(name)

    def messages(self, folder: Path) -> list[str]:
        """Return one line for each file."""
        outcomes = {
            "Restored": self.restored,
            "Kept as you changed it": self.kept,
            "Kept as you changed it, though the book no longer has it": self.retired,
            "Removed, since the book no longer has it": self.removed,
        }
        return [f"{what}: {folder / name}" for what, names in outcomes.items() for name in names]

    def upgrade_advice(self, folder: Path) -> str | None:
        """Name the command that mends the kept files, if any uses a module or page that moved."""
        outdated = [name for name in self.kept + self.retired if needs_upgrade(folder / name)]
        if not outdated:
            return None
        command = shlex.join(["lattice", "upgrade", str(folder)])
        return (
            f"Modules or pages have moved since you changed {', '.join(outdated)}. Run: {command}"
        )
