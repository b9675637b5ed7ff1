"""``python -m docs.make_differences`` writes the table of differences from its declarations."""

from itertools import groupby
from pathlib import Path

from pyfable.core.departures import departures

PAGE = Path(__file__).with_name("differences-from-r.md")
MARK = "<!-- The rest is made from pyfable/core/departures.toml. -->\n"


def page():
    lines = []
    for section, rows in groupby(departures().items(), lambda item: item[1].section):
        lines += [
            "",
            f"## {section}",
            "",
            "| Where | R | pyfable | `match_r` | Test |",
            "|---" * 5 + "|",
        ]
        for name, row in rows:
            match_r = f"{row.match_r}: `{name}`" if row.match_r else "No"
            tests = ", ".join(f"`{test}`" for test in row.tests)
            lines.append(f"| {row.where} | {row.r} | {row.pyfable} | {match_r} | {tests} |")
    introduction = PAGE.read_text("utf-8").partition(MARK)[0]
    return introduction + MARK + "\n".join(lines) + "\n"


if __name__ == "__main__":
    PAGE.write_text(page(), "utf-8")
