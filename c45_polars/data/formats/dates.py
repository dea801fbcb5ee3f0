"""Dates and times as people write them."""

import re

import polars as pl

_D, _MONTH = "[0-9]{1,2}", "[A-Za-z]{3,9}"
_YEARS = (("[0-9]{4}", "%Y"), ("[0-9]{2}", "%y"))
_NAMED = (
    "(?i:jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?|sep(?:t|tember)?"
    r"|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?)\.?"
)
_YEAR = "(?:1[89]|2[01])[0-9]{2}"  # beside a month alone, other digits are more likely a code

# The shape of a date, and the formats that it could be in.
_DATES: list[tuple[str, tuple[str, ...]]] = [
    *((f"[0-9]{{4}}[{s}]{_D}[{s}]{_D}", (f"%Y{s}%m{s}%d",)) for s in "-/."),
    *(
        (f"{_D}{s}{_D}{s}{digits}", (f"%d{s}%m{s}{y}", f"%m{s}%d{s}{y}"))
        for s in "/-"
        for digits, y in _YEARS
    ),
    (rf"{_D}\.{_D}\.[0-9]{{4}}", ("%d.%m.%Y", "%m.%d.%Y")),
    (r"[0-9]{2}\.[0-9]{2}\.[0-9]{2}", ("%d.%m.%y", "%m.%d.%y")),
    *((f"{_D}{s}{_MONTH}{s}{digits}", (f"%d{s}%B{s}{y}",)) for s in " -/" for digits, y in _YEARS),
    *((f"{_MONTH} {_D}{comma} [0-9]{{4}}", (f"%B %d{comma} %Y",)) for comma in (",", "")),
    *((f"{_D}{_NAMED}{digits}", (f"%d%B{y}",)) for digits, y in _YEARS),
    # Months, which stand for their first days.
    *((f"{_NAMED}{s}{_YEAR}", (f"%B{s}%Y",)) for s in ("-", " ", "/", ", ", "_", "")),
    *((f"{_NAMED}{s}[0-9]{{2}}", (f"%B{s}%y",)) for s in ("-", "/", " '", "'")),
    *((f"{_YEAR}{s}{_NAMED}", (f"%Y{s}%B",)) for s in ("-", " ", "/", "_", "")),
    *((f"{_YEAR}{s}{_D}", (f"%Y{s}%m",)) for s in "-/Mm"),
    *((f"{_D}{s}{_YEAR}", (f"%m{s}%Y",)) for s in "-/"),
]
_TIME = rf"{_D}:[0-9]{{2}}(?::[0-9]{{2}}(?:\.[0-9]+)?)?(?: ?[AaPp][Mm])?"
_ZONE = " ?(?:Z|UTC|[+-][0-9]{2}(?::?[0-9]{2})?)"
_CLOCKS = ("%H:%M:%S%.f", "%H:%M", "%I:%M:%S%.f %p", "%I:%M %p")
_ANY = "^(?:(?:" + "|".join(shape for shape, _ in _DATES) + f")(?:[ T]{_TIME}(?:{_ZONE})?)?|{_TIME})$"


def look_like_dates(cells: pl.Series) -> pl.Series:
    return cells.str.contains(_ANY)


def are_seasons(cells: pl.Series) -> bool:
    """Whether these are spans of two years, as 2010-11 and 2011-12 are."""
    years = cells.unique().str.extract_groups("^[0-9]{2}([0-9]{2})[-/]([0-9]{2})$").struct.unnest()
    first, second = years.cast(pl.Int64)
    return len(years) > 1 and bool(((first + 1) % 100 == second).all(ignore_nulls=False))


def is_month(date: str) -> bool:
    """Whether this format has a year and a month, and nothing finer."""
    return re.fullmatch("[Yy][mbBh]|[mbBh][Yy]", "".join(re.findall("%-?(.)", date))) is not None


def formats_of(cell: str) -> tuple[str, ...]:
    """The formats that a cell's date could be in; ("",) for a time of day alone."""
    return next((formats for shape, formats in _DATES if re.match(f"{shape}($|[ T])", cell)), ("",))


def _first_fit(cells: pl.Series, dtype: pl.DataType, formats: list[str]) -> pl.Series:
    """Each cell by the first format that fits it; null if none does."""
    parsed = cells.str.strptime(dtype, formats[0], strict=False, cache=False)  # type: ignore[arg-type]
    for other in formats[1:]:
        if parsed.null_count() > cells.null_count():
            parsed = parsed.fill_null(cells.str.strptime(dtype, other, strict=False, cache=False))  # type: ignore[arg-type]
    return parsed


def parse_dates(cells: pl.Series, date: str) -> pl.Series:
    """Null where a cell does not fit `date`, a format that may be followed by a time and a zone."""
    if re.search("%[bBh]", date):
        cells = cells.str.replace(r"(?i)(sep)t(\b|[0-9_])", "${1}${2}")
        if not re.search(r"%[bBh]\.", date):
            cells = cells.str.replace(r"([A-Za-z]{3})\.", "${1}")
    if is_month(date):
        cells, date = "1 " + cells, f"%d {date}"
    timed = cells.str.contains(":", literal=True).any()
    unit = "ns" if timed and cells.str.contains(r":[0-9]{2}\.[0-9]{7}").any() else "us"
    try:
        if re.search("%[HITRs+]", date):
            zone = "UTC" if re.search("%[:#]?z|%[+]", date) else None
            return _first_fit(cells, pl.Datetime(unit, zone), [date])  # type: ignore[arg-type]
        if not date:
            return _first_fit(cells, pl.Time(), list(_CLOCKS))
        if not timed:
            parsed = _first_fit(cells, pl.Date(), [date])
        else:
            cells = cells.str.replace("([0-9])T([0-9])", "${1} ${2}")
            if zoned := cells.str.contains(f":[0-9.]+{_ZONE}$").any():
                cells = cells.str.replace(" ?(Z|UTC)$", "+00:00")
                formats = [f"{date} {clock}%#z" for clock in _CLOCKS]
            else:
                formats = [*(f"{date} {clock}" for clock in _CLOCKS), date]
            parsed = _first_fit(cells, pl.Datetime(unit, "UTC" if zoned else None), formats)  # type: ignore[arg-type]
    except pl.exceptions.PolarsError as error:
        raise ValueError(f"{date!r} is not a usable date format: {str(error).splitlines()[0]}") from error
    if "%Y" in date:  # it also takes a year of two digits, as the first century
        parsed = parsed.zip_with(cells.str.contains("[0-9]{4}").fill_null(True), parsed.clear(len(parsed)))
    return parsed
