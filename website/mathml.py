"""LaTeX as MathML. latex2mathml converts it, and the rest makes a browser set it as TeX would."""

import re
from xml.etree.ElementTree import Element, fromstring, tostring

from latex2mathml.converter import convert

SIGNS, CLOSE_SET = {*"+−±"}, {*"/|‖."}
OPERATOR = re.compile(r"[^)\]}|‖a-zA-Z]")  # and not a closing bracket, or a name
THIN = "0.12em"
UNDERBRACE, PRIME = "⏟", "′"
UNBRACED_LETTER = re.compile(r"(\\math[a-z]+) (\w)")
# A command that was passed through, or an alphabet that browsers draw as plain italics.
NOT_SET = re.compile(r'\\[a-zA-Z]+|mathvariant="(?!normal)[\w-]+"')


def _adjust(part: Element, before: Element | None, row: Element) -> None:
    text = part.text or ""
    follows_an_operator = before is None or (
        before.tag == "mo" and OPERATOR.match(before.text or "")
    )
    if part.tag == "munder" and part[1].text == UNDERBRACE:  # Chromium draws a long one too short
        part.tag, part.attrib = "mrow", {"class": "braced"}
        part.remove(part[1])
    elif part.tag not in ("mi", "mo"):
        return
    elif re.fullmatch("[a-zA-Z]{2,}", text):  # a function's name
        part.tag = "mo"
        part.attrib |= {"lspace": "0" if follows_an_operator else THIN, "rspace": THIN}
    elif text in SIGNS and follows_an_operator:
        part.set("form", "prefix")
    elif text in CLOSE_SET or (text == "," and len(row) == 1):
        part.attrib |= {"lspace": "0", "rspace": "0"}
    elif text in (";", ":", "±"):
        part.tag = "mo"
    elif text == PRIME:
        part.set("class", "prime")
    elif re.fullmatch("[Α-Ω]", text):
        part.set("mathvariant", "normal")


def mathml(latex: str, display: str) -> str:
    """`display` is "inline" or "block". Raises ValueError for what would come out wrong."""
    spelt_out = UNBRACED_LETTER.sub(r"\1{\2}", latex).replace(r"\arg", r"\operatorname{arg}")
    markup = convert(spelt_out, display=display)
    if fault := NOT_SET.search(markup):
        raise ValueError(f"Cannot set {fault[0]} in the formula {latex}")
    formula = fromstring(re.sub(' xmlns=".*?"', "", markup))
    for row in list(formula.iter()):
        for before, part in zip([None, *row], list(row)):
            _adjust(part, before, row)
    return tostring(formula, encoding="unicode", short_empty_elements=False)
