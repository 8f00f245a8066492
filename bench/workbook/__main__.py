"""Measures the memory that `hone batch --check` takes to read a workbook, and to write it back with the results."""

import argparse
import os
import random
import subprocess
import sys
import tempfile
import zipfile
from pathlib import Path

MAIN = "http://schemas.openxmlformats.org/spreadsheetml/2006/main"
PACKAGE = "http://schemas.openxmlformats.org/package/2006"
LINK = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"
WORDS = ["kettle", "toaster", "leaks", "arrived", "cracked", "refund", "please", "yesterday", "order", "the", "my"]


def _links(**targets: str) -> str:
    each = (f'<Relationship Id="{kind}" Type="{LINK}/{kind}" Target="{target}"/>' for kind, target in targets.items())
    return f'<Relationships xmlns="{PACKAGE}/relationships">{"".join(each)}</Relationships>'


def _write(path: Path, count: int) -> None:
    """Writes tickets as Excel does, with each text in the table of shared strings."""
    generator = random.Random(0)
    rows = [["id", "customer", "message", "draft"]] + [
        [f"T-{n}", f"Customer {n}", *(" ".join(generator.choices(WORDS, k=30)) for _ in range(2))] for n in range(count)
    ]
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as book:
        book.writestr("[Content_Types].xml", f'<Types xmlns="{PACKAGE}/content-types"/>')
        book.writestr("_rels/.rels", _links(officeDocument="xl/workbook.xml"))
        book.writestr(
            "xl/_rels/workbook.xml.rels", _links(worksheet="worksheets/sheet1.xml", sharedStrings="sharedStrings.xml")
        )
        sheets = '<sheets><sheet name="Tickets" sheetId="1" r:id="worksheet"/></sheets>'
        book.writestr("xl/workbook.xml", f'<workbook xmlns="{MAIN}" xmlns:r="{LINK}">{sheets}</workbook>')
        texts = "".join(f"<si><t>{cell}</t></si>" for row in rows for cell in row)
        book.writestr("xl/sharedStrings.xml", f'<sst xmlns="{MAIN}">{texts}</sst>')
        cells = (
            "".join(f'<c r="{name}{n + 1}" t="s"><v>{4 * n + i}</v></c>' for i, name in enumerate("ABCD"))
            for n in range(len(rows))
        )
        data = "".join(f'<row r="{n + 1}">{row}</row>' for n, row in enumerate(cells))
        book.writestr(
            "xl/worksheets/sheet1.xml", f'<worksheet xmlns="{MAIN}"><sheetData>{data}</sheetData></worksheet>'
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--hone", required=True)
    parser.add_argument("--rows", type=int, nargs="+", default=[10_000, 100_000])
    args = parser.parse_args()
    print("| Rows | CPU time | Peak memory |\n|---|---|---|")
    for count in args.rows:
        with tempfile.TemporaryDirectory() as name:
            folder = Path(name)
            if (child := os.fork()) == 0:  # hone would otherwise start with this process's peak as its own.
                _write(folder / "in.xlsx", count)
                os._exit(0)
            os.waitpid(child, 0)
            (folder / "spec.yaml").write_text("prompt: '{{customer}}: {{message}}'\nrubric: [{words: {max: 80}}]\n")
            command = [args.hone, "batch", "spec.yaml", "in.xlsx", "--check", "--no-save", "-q", "-o", "out.xlsx"]
            _, status, used = os.wait4(subprocess.Popen(command, cwd=folder).pid, 0)
            with zipfile.ZipFile(folder / "out.xlsx") as book, book.open("xl/worksheets/sheet1.xml") as sheet:
                if status or sheet.read().count(b">true<") != count:
                    sys.exit("not every row has passed")
            print(f"| {count:,} | {used.ru_utime + used.ru_stime:.0f} s | {used.ru_maxrss / 1000:.0f} MB |", flush=True)


if __name__ == "__main__":
    main()
