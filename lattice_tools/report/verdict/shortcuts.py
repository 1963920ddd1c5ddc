"""Findings on the clues that give a class away, each judged by whether it could be real."""

from collections.abc import Iterator

from ...evaluation import Rate
from .finding import NOTE, PROBLEM, WARNING, Finding, Summary, listed, quoted

_FILE, _BORDER = "the file format", "the border"
_STRONG, _DECISIVE = 0.5, 0.8  # shares of the way from guessing to always being right
_BACKDROP = 1.5  # a border that stands out so far from the middle is not the subject
_ADVICE = {
    _FILE: "A file's format is never the true difference. Save all the originals in one way.",
    "size": "Find out why the sizes differ. Resizing can leave traces, so best match the sources.",
    _BORDER: "Photograph all classes in one setting, or cut the subjects out.",
    "sharpness": "If that is not the true difference, check how they were taken and resized.",
    "brightness": "If that is not the true difference, check how they were lit and exposed.",
    "colour": "Colour may be the true difference. If it should not be, give --no-colour.",
}


def findings(summary: Summary) -> Iterator[Finding]:
    """Yield one for each strong clue, and one for all the others."""
    weak, useless = {}, []
    for name, clue in summary["shortcuts"].items():
        rate, chance = Rate(*clue["rate"]), summary["chance"]
        clear = rate.low > chance + (100 - chance) / 10
        # Six clues are tried, so on few images one of them will be lucky.
        credible = min(rate.value, rate.low + (100 - chance) / 4)
        strength = (credible - chance) / (100 - chance) if clear else 0
        betrayed = _betrayed(clue["classes"]) if len(clue["classes"]) > 2 else {}
        strength = max([strength, *((found - wrong) / 100 for found, wrong in betrayed.values())])
        if strength >= (_STRONG / 2 if name == _FILE else _STRONG):
            yield _strong(summary, name, rate, betrayed, strength)
        elif rate.low > chance:
            weak[name] = rate.value
        else:
            useless.append(name)
    sentences = []
    if weak:
        rates = [f"{name} {value:.0f}%" for name, value in weak.items()]
        sentences.append(f"Better than guessing, with no other clue: {listed(rates, most=6)}.")
        best = max(weak, key=weak.__getitem__)
        if "rate" in summary and Rate(*summary["rate"]).low <= weak[best]:
            sentences.append(f"The classifier is not clearly better than {best} alone.")
    if useless:
        sentences.append(f"Not clearly better than guessing: {listed(useless, most=6)}.")
    if sentences:
        yield Finding(NOTE, "shortcut", " ".join(sentences))


def _betrayed(classes: dict[str, list]) -> dict[str, tuple[float, float]]:
    """Return the classes that a clue picks out, with the percentages found and wrongly taken."""
    rates = {name: (Rate(*rate), wrong) for name, (rate, wrong) in classes.items()}
    return {
        name: (rate.value, wrong)
        for name, (rate, wrong) in rates.items()
        if rate.value - wrong >= 100 * _DECISIVE and rate.low - wrong >= 100 * _STRONG
    }


def _span(percentages: tuple[float, ...]) -> str:
    low, high = f"{min(percentages):.0f}%", f"{max(percentages):.0f}%"
    return low if low == high else f"{low} to {high}"


def _strong(summary: Summary, name: str, rate: Rate, betrayed: dict, strength: float) -> Finding:
    text = f"{name.capitalize()} alone gives {rate}, where guessing gives {summary['chance']:.0f}%."
    if 0 < len(betrayed) < len(summary["tested"]):
        found, wrong = zip(*betrayed.values())
        text += (
            f" It picks out {quoted(list(betrayed))}: it finds {_span(found)} of the class, "
            f"and wrongly {_span(wrong)} of the others."
        )
    advice, severity = _ADVICE[name], WARNING if strength >= _DECISIVE else NOTE
    if name == _FILE:
        text += " That includes its compression."
        kinds = summary["encodings"]
        typical = {kinds[x]: f"“{x}” is mostly {kinds[x]}" for x in [*reversed(kinds), *betrayed]}
        text += f" {listed(sorted(typical.values()))}." if len(typical) > 1 else ""
        severity = PROBLEM if strength >= _STRONG else WARNING
    elif name == "size":
        severity = PROBLEM if strength >= _DECISIVE else WARNING
    elif name == _BORDER and summary["backdrop"] >= _BACKDROP:
        text += " The border is a backdrop here, so the background gives the class away."
        severity = WARNING
    elif name == _BORDER:
        advice, severity = "The border looks like the middle here, so it may be the subject.", NOTE
    elif name == "colour":
        text, severity = text + _beyond_colour(summary, rate), NOTE
        if "rate" in summary and not summary["in grey"]:
            advice = "Colour may be the true difference. This classifier did not use it."
    return Finding(severity, "shortcut", text, advice)


def _beyond_colour(summary: Summary, colour: Rate) -> str:
    if "rate" not in summary:
        return ""
    grey = Rate(*(summary["in grey"] or summary["rate"]))
    text = f" Without colour the classifier scores {grey}."
    if grey.low <= summary["chance"] < colour.low:
        text += " So the classes may differ in little else."
    return text
