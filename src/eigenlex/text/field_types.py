"""A field's type, which all of its values decide together: number, date, time or category."""

import math
import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import lru_cache
from typing import Any, Literal
from unicodedata import normalize

import numpy as np

from eigenlex.arrays import Array
from eigenlex.errors import EigenlexError

FieldType = Literal["number", "date", "time", "category"]

MISSING = frozenset(
    {"NA", "N/A", "n/a", "n.a.", "NaN", "nan", "NAN", "NaT", "<NA>", "NULL", "null", "None", "\\N"}
    | {".", "#N/A", "#n/a", "#NA", "#NV", "#NULL!", "#VALUE!", "#DIV/0!", "#REF!", "0000-00-00"}
)
"""How R, pandas, SQL, Stata and Excel write a missing value. `Nan` and `Na` are names."""
_GAPS = {"", "-", "--", "–", "—", "?", "na", "n/a", "nan", "none", "null", "n.d.", "unknown"}
"""These are missing too, among numbers or dates."""

_EPOCH, _LAST_DAY, _DAY = datetime(1970, 1, 1), datetime(1, 12, 31), 86_400
_YEARS = np.arange(10_001)
_STARTS = (_YEARS - 1970).astype("M8[Y]").astype("M8[s]").astype(float)
"""The first second of each year, in Unix time."""
_COUNTS = {"days": _DAY, "s": 1, "ms": 1e-3, "us": 1e-6, "ns": 1e-9}
"""The seconds in each unit by which a time is counted: Excel's days, and Unix time."""
_EXCEL_DAYS = 25_569  # At the start of Unix time.
_BETWEEN_WORDS = re.compile(r"_|(?<=[a-z])(?=[A-Z])")
_DAY_NAME = re.compile(
    r"(?<!candi)(?<!man)(?<!up)date\b|stamp\b|\b(?:datum|fecha|datetime|created|published|posted)\b"
    r"|^(?:day|when|data|dt)$"
)
_TIME_NAME = re.compile(rf"{_DAY_NAME.pattern}|\b(?:year|month|time|ts|at|epoch|unix|utc)\b")
_NUMBER = r"[-+]?(?:[1-9]\d{0,2}(?:[G '’]\d{3})+|\d*)(?:D\d*)?(?:[eE][-+]?\d+)?"
_NUMBERS = {
    "point": re.compile(_NUMBER.replace("G", ",").replace("D", r"\.")),
    "comma": re.compile(_NUMBER.replace("G", ".").replace("D", ",")),
}
_SIGNS = {**dict.fromkeys(map(ord, "$€£¥%")), 0x2212: "-"}
_PLAIN = {"point": str.maketrans("", "", ", '’"), "comma": str.maketrans(",", ".", ". '’")}
_CLOCK = re.compile(
    r"(?:T|\b(?:at )?)(\d\d?):(\d\d)(?::(\d\d(?:[.,]\d+)?))?\s*(?:([AaPp])\.?[Mm]\b\.?)?"
    r"\s*(Z|[A-Z]{1,3}T\b|UTC)?\s*(?:([-+])(\d\d?):?(\d\d)?)?"
)
_DIGITS = re.compile(r"([12]\d{3})(\d\d)(?:(\d\d)(?:T?(\d\d)(\d\d)(\d\d)?)?)?(?:Z|\.0)?")
_QUARTER = re.compile(r"(?=.*?(\d{4}))(?:\d{4}[- ]?Q([1-4])|Q([1-4])[- /]\d{4})", re.IGNORECASE)
_YEAR = re.compile(r"(?<!\d)\d{4}(?!\d)")
_ISO = re.compile(r"(?:\d{4}-\d\d-\d\d(?:[ T][\d:.]++)?Z?\n)*+")


@dataclass(frozen=True, eq=False)
class Scale:
    """The distinct values of a field as numbers. Dates count in years, and a clock alone in hours.

    `readings` has their numbers, NaN where missing, in each notation that fits them all: none for a
    category, and two for `01/02/2020`. `misfits` has the first value that ruled out each other one.
    """

    name: str
    values: Sequence[str]
    readings: dict[str, Array]
    misfits: list[str]

    @classmethod
    def of(cls, name: str, values: Sequence[str], separator: str = "") -> "Scale":
        """Find the notation of a field's values. `separator` is that of their table."""
        misfits: list[str] = []
        for notations in (_NUMBERS, ("day first", "month first"), ("clock",)):
            readings: dict[str, Array] = {}
            for notation in notations:
                try:
                    readings[notation] = _read(values, notation)
                except ValueError as error:
                    misfits.append(error.args[0])
            if "point" in readings:
                readings = _counted_dates(name, values, readings["point"]) or readings
            if "point" in readings and separator != ";":  # Where both fit, a point is decimal.
                # But a program that writes 950 does not write 1.2 as 1.200.
                padded = any("." in value and value.endswith("0") for value in values)
                if not (any(map(str.isdigit, values)) and (padded or separator in {"\t", "|"})):
                    readings.pop("comma", None)
            if any(not np.isnan(numbers).all() for numbers in readings.values()):
                return cls(name, values, readings, misfits)
        return cls(name, values, {}, misfits)

    @property
    def type(self) -> FieldType:
        """A date with a time of day is a `time`, as is a time of day alone."""
        for notation, numbers in self.readings.items():
            if notation in _NUMBERS:
                return "number"
            seconds = np.interp(numbers, _YEARS, _STARTS).round() % _DAY
            return "time" if notation == "clock" or (seconds > 0).any() else "date"
        return "category"

    def numbers(self) -> Array:
        """Return each value as a number; or say why that cannot be done."""
        if not self.readings:
            misfit = max(self.misfits, key=self.values.index, default="")
            raise EigenlexError(
                f"The field {self.name!r} has no order, as {misfit[:50]!r} is not a number or"
                " a date like its other values. Write numbers as 1990 or 2.5, and dates as"
                " 1990-12-31, with the century."
            )
        if (value := self.doubt()) is not None:
            doubt = "with the day or the month first. Write the dates as 1990-12-31"
            if "point" in self.readings:
                doubt = "with decimals or with thousands. Write the numbers as 1200 or 1.2"
            raise EigenlexError(f"The field {self.name!r} is ambiguous: {value!r} may be {doubt}.")
        return next(iter(self.readings.values()))

    def doubt(self) -> str | None:
        """Return a value that two notations read differently, if there is one."""
        differ = np.flatnonzero(np.ptp(list(self.readings.values()), axis=0) > 0)
        return self.values[differ[0]] if len(differ) else None

    def span(self, bound: str, notation: str = "") -> tuple[float, float]:
        """Return where a bound starts, and the first number after it. A year or a day is whole."""
        if not notation:
            self.numbers()
            notation = next(iter(self.readings))
        with suppress(ValueError, OverflowError):
            return self._span(bound.strip(), notation)
        example = next(value for value in self.values if value.casefold() not in _GAPS)
        forms = "1990, 1990-12-31 or '1990-12-31 18:00'"
        forms = "1200 or 2.5" if notation in _NUMBERS else "18:00" if notation == "clock" else forms
        raise EigenlexError(
            f"{bound[:50]!r} cannot be compared with the field {self.name!r}, which is a"
            f" {self.type} such as {example[:50]!r}. Write it as {forms}."
        )

    def show(self, number: float) -> str:
        """Write a number of this scale as a user would."""
        if self.type in {"number", "category"}:
            return f"{number:.12g}"
        seconds = number * 3600 if "clock" in self.readings else np.interp(number, _YEARS, _STARTS)
        text = (_EPOCH + timedelta(seconds=round(seconds))).isoformat(" ").removesuffix(":00")
        return text[11:] if "clock" in self.readings else text[: 10 if self.type == "date" else 19]

    def _span(self, text: str, notation: str) -> tuple[float, float]:
        numbers = self.readings[notation]
        if notation in _NUMBERS:
            for own in dict.fromkeys((notation, *_NUMBERS)):
                with suppress(ValueError):
                    return (number := _number(text, own)), math.nextafter(number, math.inf)
            name = _BETWEEN_WORDS.sub(" ", self.name).casefold()
            low, high = (-4000, 2200) if _TIME_NAME.search(name) else (1400, 2200)
            if np.nanmin(numbers) < low or np.nanmax(numbers) > high:  # Or else they are years.
                raise ValueError(text)
        if notation == "clock":
            return (start := _start(text, notation)), start + _clock(text)[2] / 3600
        is_count = notation in _COUNTS and re.fullmatch(r"-?\d{5,}(\.\d*)?", text)
        if is_count and not (len(text) == 8 and _DIGITS.fullmatch(text)):
            start = float(_counted(np.array(float(text)), notation))
            return start, math.nextafter(start, math.inf)
        # In a field of ISO dates, nothing says how 01/02/2020 is meant.
        orders = [n == "day first" for n in self.readings if n.endswith("first")] or [True, False]
        moments = set()
        for day_first in orders:
            with suppress(ValueError):
                moments.add(_moment(text, day_first))
        ((start, length, zone),) = moments
        if zone is not None:  # Times are compared as written, so the bound moves to their zone.
            nearest = self.values[int(np.nanargmin(np.abs(numbers - _years(np.array(start)))))]
            start += (_clock(nearest)[3] or 0) - zone
        first, after = _years(np.array([start, start + length])).tolist()
        return first, after


def _read(values: Sequence[str], notation: str) -> Array:
    """Return values as numbers. The `ValueError` has the first that does not fit."""
    read = _number if notation in _NUMBERS else _start
    if (numbers := _read_at_once(values, notation)) is None:
        numbers = np.full(len(values), np.nan)
        for place, value in enumerate(values):
            try:
                if value not in MISSING and value.casefold() not in _GAPS:
                    numbers[place] = read(value, notation)
            except (ValueError, OverflowError):
                raise ValueError(value) from None
    return _years(numbers) if notation.endswith("first") else numbers


def _read_at_once(values: Sequence[str], notation: str) -> Array | None:
    """Have NumPy read plain numbers and ISO dates, of which there may be millions."""
    if len(values) < 100:
        return None
    with suppress(ValueError):
        if notation.endswith("first") and _ISO.fullmatch("\n".join([*filter(None, values), ""])):
            times = np.array([value.removesuffix("Z") for value in values], "M8[ms]")
            return np.asarray((times - np.datetime64(_EPOCH)) / np.timedelta64(1, "s"))
        other_mark = r"[^-\d]" if notation == "comma" else r"[^-\d.]"
        if notation in _NUMBERS and not re.search(other_mark, "".join(values)):
            return np.array([value or "nan" for value in values], float)
    return None


def _number(text: str, notation: str) -> float:
    if not _NUMBERS[notation].fullmatch(text := normalize("NFKC", text).translate(_SIGNS).strip()):
        raise ValueError(text)
    return float(text.translate(_PLAIN[notation]))


def _counted_dates(name: str, values: Sequence[str], numbers: Array) -> dict[str, Array]:
    """Read numbers as dates if they all are: 19290102, Unix time, or Excel's days."""
    name = _BETWEEN_WORDS.sub(" ", name).casefold()
    if np.isnan(numbers).all() or re.search(r"\bid\b", name):
        return {}
    low, high, named = np.nanmin(numbers), np.nanmax(numbers), _TIME_NAME.search(name)
    size = max(high, -low)
    if low >= (100_001 if named else 15_000_101) and str(int(high))[:4] <= "2200":
        with suppress(ValueError):  # Ten or thirteen digits are Unix time.
            if {len(str(int(low))), len(str(int(high)))} <= {6, 8, 14}:
                return {"day first": _read(values, "day first")}
    if _DAY_NAME.search(name) and 3000 < size < 80_000:
        return {"days": _counted(numbers, "days")}
    for unit in ("s", "ms", "us", "ns") if named else ("s", "ms"):
        first, last = low * _COUNTS[unit], size * _COUNTS[unit]
        midnights = len(values) > 2 and not np.nansum(numbers % (_DAY / _COUNTS[unit]))
        if (1e8 < last < 2e10) if named or midnights else (first > 8e8 and last < 2.2e9):
            return {unit: _counted(numbers, unit)}
    return {}


def _counted(numbers: Array, unit: str) -> Array:
    return _years((numbers - _EXCEL_DAYS * (unit == "days")) * _COUNTS[unit])


def _clock(text: str) -> tuple[str, float, float, float | None]:
    """Split off the time of day: the rest, its seconds, how long it lasts, and its zone's lead."""
    if (found := _CLOCK.search(text)) is None:
        return text, 0, 0, None
    hour, minute, second, half, zone, sign, zone_hour, zone_minute = found.groups("")
    hours = int(hour) % 12 + 12 * (half in "Pp") if half else int(hour)
    seconds = float(second.replace(",", ".") or 0)
    if int(hour) > 24 or int(minute) > 59 or seconds >= 61:
        raise ValueError(text)
    lead = int(f"{sign}1") * (3600 * int(zone_hour or 0) + 60 * int(zone_minute or 0))
    rest = f"{text[: found.start()]} {text[found.end() :]}".strip(" ,")
    length = 60 if not second else 1 if second.isdigit() else 1e-3
    zoned = sign or zone in {"Z", "UTC", "GMT"}
    return rest, 3600 * hours + 60 * int(minute) + seconds, length, lead if zoned else None


def _start(text: str, notation: str) -> float:
    """Return the start of a date in seconds of Unix time, or a time of day alone in hours."""
    if notation != "clock":
        return _moment(text, notation == "day first")[0]
    rest, seconds, length, _ = _clock(text)
    if rest or not length:
        raise ValueError(text)
    return seconds / 3600


def _moment(text: str, day_first: bool) -> tuple[float, float, float | None]:
    """Return a date's start and length in seconds of Unix time, and its zone's lead on UTC."""
    if digits := _DIGITS.fullmatch(text):
        clock = ":".join(filter(None, digits.groups()[3:]))
        text = f"{'-'.join(filter(None, digits.groups()[:3]))} {clock}"
    day, seconds, length, zone = _clock(text)
    start, days = _day(day.strip(), day_first)
    return start + seconds, length or days * _DAY, zone


@lru_cache(1 << 14)
def _day(text: str, day_first: bool) -> tuple[float, int]:
    """Return the start of a year, a quarter, a month or a day, and its number of days."""
    if len(text) > 40 or len(_YEAR.findall(text)) != 1:
        raise ValueError(text)
    from dateutil.parser import parse

    if quarter := _QUARTER.fullmatch(text):
        month = 3 * int(quarter[2] or quarter[3])
        start, last = _day(f"{quarter[1]}-{month - 2}", False), _day(f"{quarter[1]}-{month}", False)
        return start[0], round((last[0] - start[0]) / _DAY) + last[1]
    # Whoever writes points puts the day first, unless the year is.
    year_first, places = text[:4].isdigit(), re.findall(r"\d+", text)
    dotted = re.match(r"\d+\. ?\d+\.", text) is not None
    order: dict[str, Any] = {"dayfirst": (day_first or dotted) and not year_first, "ignoretz": True}
    spelt = re.sub(r"(?<=\d)\. ?(?=\d)", "/", text) if dotted else text
    # What a date leaves out comes from the default.
    first, last_day = (parse(spelt, default=d, **order) for d in (datetime.min, _LAST_DAY))
    # The parser tries the other order if the one that is asked for fails.
    swapped = len(places) == 3 and first.month != int(places[year_first or order["dayfirst"]])
    monthless = first.month != last_day.month and first.day == last_day.day  # As in 2019-20.
    if swapped or monthless or first.year != int(_YEAR.findall(text)[0]):
        raise ValueError(text)
    return (first - _EPOCH).total_seconds(), (last_day - first).days + 1


def _years(seconds: Array) -> Array:
    """Turn Unix time into years, so that 1930.0 is the first moment of 1930."""
    return np.asarray(np.interp(np.round(seconds, 3), _STARTS, _YEARS))
