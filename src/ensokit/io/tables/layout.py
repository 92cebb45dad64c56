"""The one table reader: finds the header and the records among titles, units and footnotes."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import chain, zip_longest

from ensokit.core import months
from ensokit.core.errors import InputError, collect_notes, note
from ensokit.io.labels import index_named, key, known_units, stated_units
from ensokit.io.tables.cells import CellError, decimal_shown, in_doubt, is_number
from ensokit.io.tables.dates import are_dates, is_date, month_number, year_columns
from ensokit.io.tables.month_names import in_english
from ensokit.io.tables.records import Records, Text, is_plain_numbers, parse_records
from ensokit.io.tables.roles import ROLES
from ensokit.io.tables.sheets import (
    COMMENT,
    Row,
    Sheet,
    sample_sheet,
    text_sheet,
    with_plain_newlines,
    workbook_sheets,
)
from ensokit.io.tables.summaries import without_summaries
from ensokit.io.tables.table import Table

HEADER_WITHIN = 300

_DATING = {*chain(*(ROLES[role] for role in ("time", "year", "month", "season")))}
_MONTHS = (*months.SEASONS, *months.MONTH_NAMES, *months.MONTH_ABBREVIATIONS)
_HEADINGS = re.compile(
    "|".join([*_DATING, *_MONTHS, r"(issue|target|init|lead|nino\d).*|r?oni|value|mean|neutral"]),
    re.IGNORECASE,
)
# Digits without letters, but for those of an exponent, a time or °C; or a mark for no value.
_NUMERIC = re.compile(r"[^a-z]*\d[^a-z]*([et][^a-z]*\d[^a-z]*z?|°c)?|[-*]{2,}|nan?", re.IGNORECASE)
# Over a row of its own, these headings add nothing to the ones below.
_GROUPS = re.compile("|".join([*_DATING, "lead.*|prob.*|chance.*|forecasts?"]))
_PLAIN_NUMBER = re.compile(r"-?[\d.]+")


def workbook_tables(data: bytes, wanted: str) -> list[Table]:
    """Every table of dated records in the sheet whose `key` is ``wanted``, or else in any sheet.

    Where a column is wanted instead, only the sheets that name it are looked at.
    """
    sheets = list(workbook_sheets(data, wanted))
    naming = [sheet for sheet in sheets if wanted and len(sheets) > 1 and _names(sheet, wanted)]
    return [table for sheet in naming or sheets for table in _tables(sheet)]


def text_tables(text: str, decimal: str | None) -> list[Table]:
    """Every table of dated records in a text."""
    text = with_plain_newlines(text)
    return _long_table(text, decimal) or list(_tables(text_sheet(text)))


def _names(sheet: Sheet, wanted: str) -> bool:
    return any(key(heading.partition("(")[0]) == wanted for heading in _header(sheet)[1])


def _long_table(text: str, decimal: str | None) -> list[Table]:
    """The one table of a long text, whose layout a sample shows and whose body pandas reads.

    There is none if anything but records lies between the first record and the last.
    """
    if (found := sample_sheet(text)) is None:
        return []
    sample, unseen = found
    try:
        with collect_notes() as notes:
            (table,) = _tables(sample)
    except ValueError:  # no table, several, or a refusal that the whole text must bear out
        return []
    first, last = map(int, table.records.lines[[0, -1]])
    if first >= unseen.start or last < unseen.stop or not (sample.delimiter or sample.spaced):
        return []
    dating = [k for k in table.dated()[:3] if are_dates(table.distinct(k))]
    if not dating or sum(first <= row.line <= last for row in sample.rows) != len(table):
        return []
    columns = [table.distinct(k) for k in range(table.width)]
    decimal = decimal or decimal_shown(chain(*columns[-3:]))
    decimal = decimal or ("," if sample.delimiter == ";" else ".")
    decimal = "." if sample.delimiter == "," else decimal
    numeric = [is_plain_numbers(cells, decimal) and not _doubts(cells) for cells in columns]
    # Among spaces, only an empty last cell shows that a row is short.
    for column in (dating[0], table.column("place"), -1 if sample.spaced else None):
        if column is not None:
            numeric[column] = False
    lines = range(first, last + 1)
    records = parse_records(text, lines, sample.delimiter, numeric, decimal)
    if records is None or not _are_all_records(records, dating[0], sample.spaced):
        return []
    for message in notes:
        note(message)
    return [replace(table, records=records)]


def _doubts(cells: list[str]) -> bool:
    return (
        decimal_shown(cells[:5]) is None
        and bool(in_doubt(cells, ".,"))
        and not decimal_shown(cells)
    )


def _are_all_records(records: Records, dating: int, spaced: bool) -> bool:
    first, dates, last = (records.columns[k] for k in (0, dating, -1))
    if isinstance(first, Text) and any(map(COMMENT.match, first.cells)):
        return False
    if spaced and isinstance(last, Text) and "" in last.cells:
        return False
    return isinstance(dates, Text) and are_dates(dates.cells)


def _upright(sheet: Sheet) -> Sheet:
    """A sheet with a row a month and a column a year, turned to a row a year."""
    rows = sheet.rows
    for at, row in enumerate(rows[:HEADER_WITHIN]):
        years = row.cells[1:]
        if len(years) < 2 or not all(re.fullmatch(r"\d{4}", year) for year in years):
            continue
        body = [below.cells for below in rows[at + 1 : at + 13]]
        after = rows[at + 13 : at + 13 + HEADER_WITHIN]
        with suppress(CellError):
            whole_year = [month_number(cells[0]) for cells in body] == list(range(1, 13))
            if whole_year and not any(map(_is_dated, after)):
                columns = zip_longest(["year", *years], *body, fillvalue="")
                turned = [Row(row.line, list(cells)) for cells in columns]
                return sheet._replace(rows=rows[:at] + turned)
    return sheet


def _tables(sheet: Sheet) -> Iterator[Table]:
    """Split a sheet where its header recurs under a new title, as in CPC's stacked files."""
    sheet = _upright(sheet)
    at, header = _header(sheet)
    blocks: list[tuple[list[Row], list[Row]]] = []  # each a title and its records
    prose: list[Row] = []
    for position, row in enumerate(sheet.rows):
        if at >= 0 and row.cells == sheet.rows[at].cells:
            if prose or not blocks:
                blocks.append((prose, []))
            prose = []
        elif position < at or not _is_record(row, sheet.spaced):
            if position < at or (blocks and blocks[-1][1]):
                _check_one_header(sheet, position, header)
            prose.append(row)
        else:
            blocks = blocks or [([], [])]
            title, records = blocks[-1]
            if not records:
                title += prose
                prose = []
            records.append(row)
    has_years = year_columns(header) or any(key(name) in ROLES["year"] for name in header)
    for title, records in blocks:
        if records and (has_years or any(map(_is_dated, records[:HEADER_WITHIN]))):
            records = records if year_columns(header) else without_summaries(records, header)
            table = Table(sheet.name, _text(title), _text(prose), header, Records.of(records))
            yield _aligned(replace(table, spaced=sheet.spaced, delimiter=sheet.delimiter), records)


def _text(prose: list[Row]) -> str:
    return "\n".join(" ".join(row.cells) for row in prose[:HEADER_WITHIN])


def _header(sheet: Sheet) -> tuple[int, list[str]]:
    """The position of the header's last row, or -1, and its headings."""
    at = _likeliest_header(sheet)
    if at is None:
        return -1, []
    if sheet.spaced:
        header = _under_indices(sheet, at)
    else:
        at, header = _with_merged_cells(sheet, at)
    return at, _with_units(sheet, at, header)


def _likeliest_header(sheet: Sheet) -> int | None:
    """The row with most known headings; else the last one with names before the records.

    A comment gives way to a later row of names that is as wide as the records.
    """
    rows = sheet.rows[:HEADER_WITHIN]
    widths = {len(row.cells) for row in rows if _is_record(row, sheet.spaced)}
    best, most, records_since = None, 0, False
    for position, row in enumerate(rows):
        cells = _uncommented(row.cells)
        is_record = _is_record(row, sheet.spaced)
        if _is_dated(row):
            if not records_since and year_columns(cells):
                return position
            records_since |= is_record and len(cells) > 1
            continue
        known = _known_headings(cells)
        if known:  # the column of dates may be unnamed
            fits = not sheet.spaced or len(cells) in widths or len(cells) + 1 in widths
        else:
            is_comment = cells != row.cells
            fits = not (is_comment or is_record) and (not sheet.spaced or len(cells) in widths)
        wins_tie = not records_since and (
            cells == row.cells or best is None or _is_comment(rows[best])
        )
        is_better = known > most or (known == most and wins_tie)
        if best is not None and _is_comment(rows[best]) and not records_since:
            is_better |= cells == row.cells and len(cells) in widths and not _are_units(cells)
        if len(cells) > 1 and fits and is_better and not _is_units(row):
            best, most, records_since = position, known, False
    return best


def _is_comment(row: Row) -> bool:
    return bool(COMMENT.match(row.cells[0]))


def _are_units(cells: Sequence[str]) -> bool:
    return any(map(known_units, cells))


def _known_headings(cells: Sequence[str]) -> int:
    return sum(bool(_HEADINGS.fullmatch(key(cell[:100]))) for cell in cells)


def _with_merged_cells(sheet: Sheet, at: int) -> tuple[int, list[str]]:
    """The last row and the headings of a header that merged cells may spread over two rows."""
    own = _uncommented(sheet.rows[at].cells)
    if year_columns(own):
        return at, own
    named = [cell for cell in own if cell]
    repeats = len(set(named)) < len(named)
    for other in (at + 1, at - 1):
        if not 0 <= other < len(sheet.rows):
            continue
        if _is_dated(sheet.rows[other]) or _is_units(sheet.rows[other]):
            continue
        upper, lower = sheet.rows[min(at, other)].cells, sheet.rows[max(at, other)].cells
        pairs = list(zip(upper, lower, strict=False))[:-1]
        interlocks = any(bool(above) != bool(below) for above, below in pairs)
        fills_gaps = any(new and not old for old, new in zip_longest(own, sheet.rows[other].cells))
        if interlocks and (fills_gaps or repeats):
            return max(at, other), _joined(upper, lower)
    return at, own


def _joined(upper: list[str], lower: list[str]) -> list[str]:
    """Two rows of headings as one. An upper cell spans the blank ones to its right."""
    header, group = [], ""
    for above, below in zip_longest(upper, lower, fillvalue=""):
        group = above or group
        alone = _GROUPS.fullmatch(key(group)) or _PLAIN_NUMBER.fullmatch(below) or in_english(below)
        if not below:
            header.append(above)
        else:
            header.append(below if alone else f"{group} {below}".strip())
    return header


def _under_indices(sheet: Sheet, at: int) -> list[str]:
    """Headings that repeat, as ``SST SSTA SST SSTA``, under a line that names an index for each."""
    header = _uncommented(sheet.rows[at].cells)
    above = sheet.rows[at - 1].cells if at else []
    repeated = [k for k, heading in enumerate(header) if header.count(heading) > 1]
    if above and len(repeated) % len(above) == 0 and all(map(index_named, above)):
        for position, column in enumerate(repeated):
            header[column] = f"{above[position * len(above) // len(repeated)]} {header[column]}"
    return header


def _with_units(sheet: Sheet, at: int, header: list[str]) -> list[str]:
    """The headings with the units in the row below. Among spaces, the dates have none."""
    below = sheet.rows[at + 1].cells if at + 1 < len(sheet.rows) else []
    if not below or _is_record(sheet.rows[at + 1], sheet.spaced):
        return header
    if sheet.spaced:
        below = [""] * (len(header) - len(below)) + below
    units = [stated_units(cell.strip("()[] ")) for cell in below[: len(header)]]
    return [f"{name} ({unit})" if unit else name for name, unit in zip_longest(header, units)]


def _check_one_header(sheet: Sheet, position: int, header: list[str]) -> None:
    """Refuse a second header, whose records would be lost or put under the wrong names."""
    row, *below = sheet.rows[position : position + 2]
    cells = _uncommented(row.cells)
    if not header or not below or len(cells) < 2 or _is_dated(row):
        return
    heads_records = len(below[0].cells) == len(cells) and _is_dated(below[0])
    differs = list(map(key, cells)) != list(map(key, header))
    if heads_records and differs and _known_headings(cells):
        raise InputError(
            f"line {row.line} heads a table with other columns; keep one table in a file or sheet"
        )


def _aligned(table: Table, rows: list[Row]) -> Table:
    """The table, once each record is known to sit under the right headings."""
    columns = len(table.header)
    if table.spaced and columns:  # a remark such as "Provisional" may follow a record
        rows = [_without_remark(row, columns) for row in rows]
        table = replace(table, records=Records.of(rows))
    widths = [len(row.cells) for row in rows]
    dating = table.column("year", "time", "month", "season", "issue") is not None
    if columns and not dating and min(widths) == max(widths) == columns + 1:
        if are_dates(table.distinct(columns)) and not are_dates(table.distinct(0)):
            return replace(table, header=[*table.header, ""])
        return replace(table, header=["", *table.header])  # JMA and R leave the first unnamed
    for row, width in enumerate(widths if columns else []):
        if width > columns or (table.spaced and width < columns and row < len(widths) - 1):
            raise InputError(
                f"{table.place(row)} has {width} cells under {columns} headings; name every "
                "column, fill gaps with NaN, and use semicolons with decimal commas"
            )
    return table


def _without_remark(row: Row, columns: int) -> Row:
    remark = row.cells[columns:]
    is_prose = remark and all(len(word) > 3 and word.isalpha() for word in remark)
    follows_number = is_prose and _NUMERIC.fullmatch(row.cells[columns - 1])
    return Row(row.line, row.cells[:columns]) if follows_number else row


def _uncommented(cells: Sequence[str]) -> list[str]:
    first = cells[0].lstrip("#% ")
    return [first, *cells[1:]] if first or not cells[0] else list(cells[1:])


def _is_dated(row: Row) -> bool:
    return any(map(is_date, row.cells))


def _is_units(row: Row) -> bool:
    """Whether most cells are in brackets, and hold more than a number."""
    cells = [cell for cell in row.cells[:20] if cell]
    bracketed = [cell for cell in cells if cell[0] in "([" and cell[-1] in ")]"]
    return 2 * sum(is_number(cell) is False for cell in bracketed) > len(cells)


def _is_record(row: Row, spaced: bool) -> bool:
    cells = row.cells
    if COMMENT.match(cells[0]) or _is_units(row):
        return False
    if len(cells) == 1:
        return not spaced and is_date(cells[0])
    if not re.search(r"\d", "".join(cells)):
        return False
    # Cut at spaces, prose has numbers too, so half of the cells must be values.
    needed = len(cells) / 2 if spaced else 1
    for cell in reversed(cells):
        if _NUMERIC.fullmatch(cell[:60]) or is_date(cell):
            needed -= 1
        if needed <= 0:
            return True
    return False
