"""An mkdocs hook: the API pages, made from the exports so that they cannot go stale."""

import inspect
import re
import textwrap
from functools import cached_property

from mkdocs.structure.files import File

import pyfable as pf
from pyfable import classic
from pyfable.classic.smooth.intervals import forecast_smooth
from pyfable.tidy.table import Table
from pyfable.verify.compare import verify
from pyfable.verify.report import Verification

INTRODUCTIONS = {
    "tidy": "# Functions and models\n\nEverything in `import pyfable as pf`, bar the "
    "[tables](tables.md). The examples assume `np`, `pl` and `pf`.",
    "tables": "# Tables and their verbs\n\nThe tidy face's results, with their methods.",
    "classic": "# Classic\n\nEverything in `pyfable.classic`, then each result's own methods. The "
    "[guide](../classic.md) has the rules for translating R.",
}

# Members that the package's own modules call, and users have no need of.
INTERNAL = {
    *("ends", "offsets", "only_measured", "panel", "with_frame", "take", "warn_of_failures"),
    *("lengths", "places_in", "series_at"),
    "with_models",
    *("after", "last", "like", "position_at", "back_transformed", "bands", "from_distribution"),
    *("first_observed", "has_whole_seasons", "n_observed"),
}


def _source(value):
    """The dotted path of the definition, which is where mkdocstrings reads the docstring."""
    value = getattr(value, "fget", None) or getattr(value, "func", value)
    return f"{value.__module__}.{value.__qualname__}"


def _signature(name, function, is_method):
    """The call as users write it. mkdocstrings would name `Fable.accuracy` after its definition."""
    given = list(inspect.signature(function).parameters.values())[is_method:]
    bare = inspect.Signature([one.replace(annotation=one.empty) for one in given])
    call = textwrap.fill(f"{name}{bare}", 100, subsequent_indent="    ", break_long_words=False)
    return f"```python\n{call}\n```"


def _docs(value):
    return f"::: {_source(value)}"


def _entry(name, value, is_member=False):
    yield f"{'###' if is_member else '##'} `{name}` {{#{name}}}"
    if inspect.isfunction(value):
        yield _signature(name, value, is_member)
    yield _docs(value)


def _members(owner):
    """A class's documented methods and properties, bar those that an exported base shows."""
    exported = [base for base in owner.__mro__[1:] if base.__name__ in pf.__all__]
    for name in sorted(dir(owner), key=str.lower):
        member = getattr(owner, name)
        inherited = any(getattr(base, name, None) is member for base in exported)
        if name.startswith("_") or name in INTERNAL or inherited:
            continue
        ours = inspect.isfunction(member) or isinstance(member, property | cached_property)
        if ours and member.__doc__ and _source(member).startswith("pyfable."):
            yield name, member


def _entries(name, value, prefix):
    if inspect.ismodule(value):
        for inner in value.__all__:
            member = getattr(value, inner)
            if inspect.isfunction(member) or inspect.isclass(member):  # not constants or aliases
                yield from _entries(inner, member, f"{prefix}{name}.")
        return
    yield from _entry(prefix + name, value)
    if inspect.isclass(value):
        for inner, member in _members(value):
            yield from _entry(f"{name}.{inner}", member, is_member=True)


def _exports():
    """Each public name with its page, its value and the prefix that users write."""
    for package, prefix in ((pf, "pf."), (classic, "")):
        for name in sorted(package.__all__, key=str.lower):
            value = verify if name == "verify" else getattr(package, name)  # a callable package
            is_table = inspect.isclass(value) and issubclass(value, Table)
            page = "classic" if package is classic else "tables" if is_table else "tidy"
            yield page, name, value, prefix


def _result_classes(function):
    """The classes that a function returns, if they are not exported themselves."""
    if inspect.isfunction(function):
        for name in re.findall(r"\w+", str(function.__annotations__.get("return"))):
            result = inspect.unwrap(function).__globals__.get(name)
            if inspect.isclass(result) and name not in (*pf.__all__, *classic.__all__):
                yield result


def on_files(files, config):
    pages, results = {page: [text] for page, text in INTRODUCTIONS.items()}, {}
    for page, name, value, prefix in _exports():
        pages[page].extend(_entries(name, value, prefix))
        if page == "classic":
            results |= {result.__name__: result for result in _result_classes(value)}
    pages["tables"].extend(_entries("Verification", Verification, ""))
    pages["classic"].append("## Methods of the generics")
    for name, result in sorted(results.items()):
        for generic in ("forecast", "plot", "predict", "simulate"):
            if inspect.isfunction(method := getattr(result, generic, None)):
                pages["classic"].extend(_entry(f"{name}.{generic}", method, is_member=True))
    # smooth's results keep the name `forecast` for a field, so theirs is not a method.
    pages["classic"].append("### `forecast` of `es` and `sma`")
    pages["classic"] += [_signature("forecast", forecast_smooth, False), _docs(forecast_smooth)]
    for page, blocks in pages.items():
        files.append(File.generated(config, f"api/{page}.md", content="\n\n".join(blocks)))


def _link_to_reference(markdown):
    """Link the names in the second column of the tables to their entries."""
    targets = {
        prefix + name: f"api/{page}.md#{prefix}{name}"
        for page, name, value, prefix in _exports()
        if not inspect.ismodule(value)
    }
    for table in (pf.Fable, pf.Mable, pf.Tsibble):  # the last with a name wins
        page = f"api/tables.md#{table.__name__}"
        targets |= {f".{name}": f"{page}.{name}" for name, _ in _members(table)}

    def link(code):
        return f"[{code[0]}]({targets[code[1]]})" if code[1] in targets else code[0]

    def link_cell(row):
        return row[1] + re.sub(r"`([\w.]*)[^`]*`", link, row[2])

    return re.sub(r"^(\|[^|]*\|)([^|]*)", link_cell, markdown, flags=re.MULTILINE)


def on_page_markdown(markdown, page, **_):
    markdown = markdown.replace("```python\n>>>", "```pycon\n>>>")
    return _link_to_reference(markdown) if page.file.src_uri == "from-r.md" else markdown


def on_page_content(html, **_):
    # doctest needs these markers, and readers do not.
    return html.replace("&lt;BLANKLINE&gt;", "")
