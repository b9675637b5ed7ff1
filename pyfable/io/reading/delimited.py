"""The cells of a text file."""

import csv
import re
from collections.abc import Collection, Iterator

import polars as pl

from pyfable.core.errors import bad_call, warn
from pyfable.core.wording import argument
from pyfable.io.reading.cells import MAX_COLUMNS, SAMPLE_ROWS, Cells, trimmed
from pyfable.io.reading.layout import has_names

# Ties go to the earlier: a comma or a space is the likeliest to be part of a value.
SEPARATORS = "\t;|, "
NO_SEPARATOR = "\x1f"
# No Western word has three accented letters in a row; other alphabets' bytes come out so.
_FOREIGN = re.compile(r"[^\x00-\x7f\xa0]{3}")
SAMPLE_CHARACTERS = 2_000_000
_ONE_NUMBER = re.compile(r"[-+]?[\d.]+,\d+|[-+]?\d{1,3}(,\d{3})+(\.\d+)?")


def decoded(data: bytes, encoding: str | None, source: str) -> str:
    from bs4.dammit import UnicodeDammit

    if encoding is not None or not data:
        try:
            return data.decode(encoding or "utf-8").removeprefix("\ufeff")
        except (LookupError, UnicodeError) as error:
            raise bad_call(
                f"Cannot read {source} with {argument('encoding', encoding)}: {error}."
            ) from None
    # Statistical detectors take some UTF-8 tables for Windows text; this goes in order.
    read = UnicodeDammit(data, user_encodings=["utf-8", "cp1252"])
    text, used = read.unicode_markup or "", read.original_encoding or "utf-8"
    is_western = used == "cp1252" and not _FOREIGN.search(text)
    if read.contains_replacement_characters or not (is_western or used.startswith("utf")):
        raise bad_call(
            f"{source} is neither UTF-8 nor Western Windows text.",
            f"save it as UTF-8, or name its encoding, as in {argument('encoding', 'shift_jis')}.",
        )
    if is_western:
        warn(f"{source} was read as Windows-1252; for other accents, set {argument('encoding')}.")
    return text


def text_cells(
    text: str,
    source: str,
    separator: str | None,
    names: Collection[str],
    skip: Collection[int],
    maybe_bare: bool,
) -> Cells:
    """`names` are expected in the header. `maybe_bare` says that one column may be all there is."""
    if "\r" in text:
        text = text.replace("\r\n", "\n").replace("\r", "\n")
    text = text.replace("\0", "")
    if skip:  # emptied before parsing, since they may be what cannot be parsed
        pieces, skipped = text.split("\n", max(skip)), set(skip)
        text = "\n".join("" if n in skipped else line for n, line in enumerate(pieces, 1))
    if declared := re.match(r'"?sep=(.)"?\n', text, re.IGNORECASE):
        separator, text = separator or declared[1], text[declared.end() - 1 :]
    end = text.find("\n", SAMPLE_CHARACTERS)
    sample = (text if end < 0 else text[:end]).split("\n", SAMPLE_ROWS)[:SAMPLE_ROWS]
    if separator is None:
        separator = _likeliest_separator(sample, names)
        if maybe_bare and _splits_numbers(sample, separator):
            separator = NO_SEPARATOR
    if separator == " ":  # columns that are lined up with runs of spaces
        text = re.sub(r'("[^"\n]*")|^ +| +$|( ) +', r"\1\2", text, flags=re.MULTILINE)

    # A quote that opens no cell is part of the text, as in 12" pipe.
    openings = (f'{separator}"', '\n"', f'{separator} "')
    quoted = '"' in text and (text.startswith('"') or any(mark in text for mark in openings))
    if quoted and openings[2] in text:
        text = re.sub(rf'("[^"]*")|({re.escape(separator)}) +(?=")', r"\1\2", text)
    width = _width(list(_rows(sample, separator, quoted)))
    if width > MAX_COLUMNS:
        raise bad_call(
            f"{source} has {width:,} columns; the limit is {MAX_COLUMNS:,}.",
            "save it with a row for each series and time.",
        )
    try:
        header = separator.join(f"column_{n + 1}" for n in range(width))
        quote = '"' if quoted else None
        content = f"{header}\n{text}".encode()
        frame = pl.read_csv(content, separator=separator, quote_char=quote, infer_schema=False)
    except pl.exceptions.PolarsError:
        raise _malformed(text, source, separator, width) from None

    lines = pl.int_range(1, frame.height + 1, dtype=pl.UInt32, eager=True)
    if quoted and text.count("\n") > frame.height - (not text.endswith("\n")):
        breaks = frame.select(pl.sum_horizontal(pl.all().str.count_matches("\n"))).to_series()
        lines += breaks.cum_sum() - breaks
    return Cells(trimmed(frame), lines, source, separator)


def _rows(lines: list[str], separator: str, quoted: bool = True) -> Iterator[list[str]]:
    quote = '"' if quoted else None
    try:
        yield from csv.reader(lines, delimiter=separator, skipinitialspace=True, quotechar=quote)
    except csv.Error:  # a cell of absurd length: this is not the separator
        return


def _width(rows: list[list[str]]) -> int:
    """The most cells that a line may have."""
    widths = [len(row) for row in rows if len(row) > 1] or [1]
    usual = max(set(widths), key=widths.count)
    # An unquoted 1,234 moves the later cells along, which nothing else shows if the last is empty.
    shifted = any(len(row) > usual and not row[-1] and row[usual - 1][:1].isdigit() for row in rows)
    is_regular = widths[0] <= usual and 2 * widths.count(usual) > len(widths)
    return usual if shifted and is_regular else max(widths)


def _likeliest_separator(sample: list[str], names: Collection[str]) -> str:
    filled = [line.strip(" ") for line in sample if line.strip()]

    def merit(separator: str) -> tuple[bool, bool, int]:
        rows = list(_rows(filled, separator))
        split = [len(row) for row in rows if len(row) > 1]
        if 2 * len(split) < len(rows) or not split:
            return False, False, 0
        usual = max(set(split), key=split.count)
        is_named = bool(names) and any(has_names(row, names) for row in rows)
        return is_named, separator != " ", split.count(usual)

    best = max(SEPARATORS, key=merit)
    lone = any(has_names([line.strip('"')], names) for line in filled) if names else False
    return best if merit(best)[0] or (merit(best)[2] and not lone) else NO_SEPARATOR


def _splits_numbers(sample: list[str], separator: str) -> bool:
    """Whether the lines are single numbers such as 12,5 rather than pairs of cells."""
    split = [line.strip() for line in sample if separator in line.strip()]
    return len(split) > 1 and all(map(_ONE_NUMBER.fullmatch, split))


def _malformed(text: str, source: str, separator: str, width: int) -> ValueError:
    mark = re.escape(separator)
    cell = re.compile(rf'(?:"(?:[^"]|"")*+"|[^"{mark}\n]*)({mark}|\n|\Z)')
    position = line_start = count = 0
    while position < len(text) and count < width and (match := cell.match(text, position)):
        position, count = match.end(), count + 1
        if match[1] == "\n":
            line_start, count = position, 0
    line = text.count("\n", 0, line_start) + 1
    shown = text[line_start : line_start + 80].partition("\n")[0]
    fault = "more cells than the lines above" if count >= width else "a stray or unclosed quote"
    return bad_call(
        f"{source}, line {line}: {shown!r} has {fault}.",
        "put quotes around a cell that holds a separator or a quote, and double its own quotes; "
        f"or leave the line out with {argument('skip', line)}.",
    )
