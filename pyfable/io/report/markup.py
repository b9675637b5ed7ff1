"""HTML as a tree of elements, in which text can only ever be text."""

from collections.abc import Iterable, Sequence
from xml.etree.ElementTree import Element, tostring

Child = Element | str | None


def tag(name: str, /, *children: Child, **attributes: object) -> Element:
    """`class_` stands for ``class``, and `text_anchor` for ``text-anchor``."""
    element = Element(
        name, {key.strip("_").replace("_", "-"): str(value) for key, value in attributes.items()}
    )
    for child in children:
        if isinstance(child, Element):
            element.append(child)
        elif child and len(element):
            element[-1].tail = (element[-1].tail or "") + child
        elif child:
            element.text = (element.text or "") + child
    return element


def table(header: Sequence[str], rows: Iterable[Sequence[str | None]]) -> Element:
    """The first column names the rows, and the others hold numbers."""
    head = tag("tr", *(tag("th", name, scope="col") for name in header))
    body = (
        tag("tr", tag("th", first, scope="row"), *(tag("td", cell or "–") for cell in others))
        for first, *others in rows
    )
    return tag("div", tag("table", tag("thead", head), tag("tbody", *body)), class_="scrolls")


def document(root: Element) -> str:
    """
    >>> document(tag("p", "<b>", tag("i", "&"), title='"'))
    '<!DOCTYPE html>\\n<p title="&quot;">&lt;b&gt;<i>&amp;</i></p>\\n'
    """
    return f"<!DOCTYPE html>\n{tostring(root, 'unicode', method='html')}\n"
