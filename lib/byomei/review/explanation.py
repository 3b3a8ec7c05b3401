"""One coded record, laid out for a terminal."""

import re
from dataclasses import asdict

from byomei.coding.results import Code, CodedRecord, Mention
from byomei.review.highlights import Piece, cut_into_pieces

_GREEN, _YELLOW, _RED, _MAGENTA, _BLUE, _CYAN, _BOLD, _FAINT = 32, 33, 31, 35, 34, 36, 1, 2
_STATUS_COLOURS = {
    "present": _GREEN,
    "suspected": _YELLOW,
    "negated": _RED,
    "family": _MAGENTA,
    "history": _BLUE,
    "hypothetical": _CYAN,
}
_STATUS_REASONS = {
    "negated": "negated or ruled out",
    "family": "someone else's disease",
    "history": "past history",
    "hypothetical": "hypothetical or general",
}
_OTHER_REASONS = {
    "replaced": "a more specific code replaces it",
    "symptom": "a symptom that a diagnosis explains",
    "unlikely": "its probability is under the threshold",
}
# A record must not be able to steer the terminal.
_CONTROL_CHARACTERS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")
_DETAIL = " " * 9


def explain(text: str, record: CodedRecord, colour: bool = False) -> str:
    """Japanese comes last on each line, so that its double width cannot upset the columns."""

    def paint(line: str, style: int) -> str:
        line = _printable(line)
        return f"\x1b[{style}m{line}\x1b[0m" if colour else line

    pieces = cut_into_pieces(text, map(asdict, record.codes), map(asdict, record.mentions))
    marked = "".join(
        paint(_bracketed(piece), _STATUS_COLOURS[piece.marks[0].status]) if piece.marks else _printable(piece.text)
        for piece in pieces
    )
    lines = [marked.strip("\n"), "", paint("Codes" if record.codes else "No codes", _BOLD)]
    for code in record.codes:
        lines += [paint(_code_line(code), _STATUS_COLOURS[code.status]), paint(_DETAIL + _evidence(code), _FAINT)]
    if left_out := [mention for mention in record.mentions if mention.left_out]:
        lines += ["", paint("Left out", _BOLD)]
    for mention in left_out:
        line = f"  {mention.icd10:<6} {_located(mention.text, mention.begin, mention.end)}"
        lines += [paint(line, _STATUS_COLOURS[mention.status]), paint(_DETAIL + _reason(mention), _FAINT)]
    return "\n".join(lines)


def _printable(text: str) -> str:
    return _CONTROL_CHARACTERS.sub(" ", re.sub(r"\r\n?", "\n", text))


def _bracketed(piece: Piece) -> str:
    codes = " ".join(dict.fromkeys(mark.icd10 for mark in piece.marks))
    first = piece.marks[0]
    remark = first.status if first.status != "present" else "left out" if first.left_out else ""
    return f"[{piece.text} {codes} {remark}".rstrip() + "]"


def _located(text: str, begin: int, end: int) -> str:
    return f"{' '.join(text.split())} ({begin}-{end})"


def _code_line(code: Code) -> str:
    notes = [
        "principal" if code.is_principal else None,
        "suspected" if code.status == "suspected" else None,
        code.icd10_secondary and f"with {code.icd10_secondary}",
        code.claims_code and f"claims code {' + '.join([code.claims_code, *code.modifier_codes])}",
        "needs a modifier" if code.needs_modifier else None,
    ]
    remark = ", ".join(filter(None, notes))
    return f"  {code.icd10:<6} {code.probability:.2f}  {code.name}" + (f"  ({remark})" if remark else "")


def _evidence(code: Code) -> str:
    return "evidence: " + ", ".join(_located(span.text, span.begin, span.end) for span in code.evidence)


def _reason(mention: Mention) -> str:
    if mention.left_out != "status":
        return _OTHER_REASONS[str(mention.left_out)]
    grounds = [mention.cue and f"cue {mention.cue}", mention.section and f"section {mention.section}"]
    return "; ".join(filter(None, [_STATUS_REASONS.get(mention.status, mention.status), *grounds]))
