"""Keep text as text when a spreadsheet opens a CSV file."""


def as_text(cell: str, guard: str = "'") -> str:
    """Put ``guard`` before a cell that a spreadsheet would run as a formula."""
    risky = cell.lstrip().startswith(("=", "+", "-", "@")) or cell.startswith(("\t", "\r"))
    return guard + cell if risky else cell
