"""Cron expressions, read once and then written so that Kubernetes, GitHub and systemd all agree on them."""

import re
from dataclasses import dataclass
from datetime import date
from itertools import groupby, pairwise

from buildkit.errors import InputError

_LONGEST = 500
_FIX = 'Give five fields: minute, hour, day, month and weekday. "30 2 * * 1-5" is 02:30, Monday to Friday.'
_MACROS = {
    "@hourly": "0 * * * *",
    "@daily": "0 0 * * *",
    "@midnight": "0 0 * * *",
    "@weekly": "0 0 * * 0",
    "@monthly": "0 0 1 * *",
    "@yearly": "0 0 1 1 *",
    "@annually": "0 0 1 1 *",
}
_WEEKDAYS = ("sun", "mon", "tue", "wed", "thu", "fri", "sat")
_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_TWO_YEARS = range(date(2028, 1, 1).toordinal(), date(2030, 1, 1).toordinal())  # with a leap day
_ITEM = re.compile(r"(?:[*?]|(?P<first>\w+)(?:-(?P<last>\w+))?)(?:/(?P<step>\d+))?", re.ASCII)

Values = tuple[int, ...] | None
"""None is any."""


@dataclass(frozen=True)
class _Field:
    name: str
    lowest: int
    highest: int
    names: tuple[str, ...] = ()

    def read(self, text: str) -> Values:
        items = text.split(",")
        values = {value for item in items for value in self._item(item)}
        if self.names == _WEEKDAYS:
            values = {value % 7 for value in values}
        return None if {"*", "?", "*/1"} & set(items) else tuple(sorted(values))

    def _item(self, item: str) -> range:
        match = _ITEM.fullmatch(item)
        if not match:
            raise ValueError(f"its {self.name} has {item!r}, which is no number, range or step")
        first = self._number(match["first"]) if match["first"] else self.lowest
        open_ended = match["step"] or not match["first"]
        end = 6 if self.names == _WEEKDAYS and first < 7 else self.highest
        last = self._number(match["last"]) if match["last"] else end if open_ended else first
        if self.names == _WEEKDAYS and first > 0 and last == 0:
            last = 7
        if last < first:
            raise ValueError(f"its {self.name} has the range {item}, which runs backwards")
        if not 1 <= (step := int(match["step"] or 1)) <= self.highest + 1:
            raise ValueError(
                f"its {self.name} has the step {step}, which is not from 1 to {self.highest + 1}"
            )
        return range(first, last + 1, step)

    def _number(self, word: str) -> int:
        if word in self.names:
            return self.lowest + self.names.index(word)
        if not word.isdigit() or not self.lowest <= int(word) <= self.highest:
            named = f" or {self.names[0]} to {self.names[-1]}" if self.names else ""
            raise ValueError(
                f"its {self.name} is {word}, which is not {self.lowest} to {self.highest}{named}"
            )
        return int(word)


_FIELDS = (
    _Field("minute", 0, 59),
    _Field("hour", 0, 23),
    _Field("day", 1, 31),
    _Field("month", 1, 12, _MONTHS),
    _Field("weekday", 0, 7, _WEEKDAYS),
)


@dataclass(frozen=True)
class Cron:
    """If both `days` and `weekdays` are given, either is enough."""

    minutes: Values
    hours: Values
    days: Values
    months: Values
    weekdays: Values

    def __str__(self) -> str:
        """Returns the fields in plain numbers: programs differ over steps, names, and 7 for Sunday."""
        fields = (self.minutes, self.hours, self.days, self.months, self.weekdays)
        return " ".join(_written(values, "-") for values in fields)

    def calendar_events(self) -> list[str]:
        """Returns systemd's `OnCalendar` lines. Day and weekday get one each, or both would have to hold."""
        months, days = _written(self.months, "..", 2), _written(self.days, "..", 2)
        time = f"{_written(self.hours, '..', 2)}:{_written(self.minutes, '..', 2)}:00"
        by_day = f"*-{months}-{days} {time}"
        if self.weekdays is None:
            return [by_day]
        by_weekday = f"{','.join(_WEEKDAYS[day].title() for day in self.weekdays)} *-{months}-* {time}"
        return [by_weekday] if self.days is None else [by_day, by_weekday]

    @property
    def longest_gap(self) -> int:
        """The most days between two runs, within two years."""
        runs = (day for day in _TWO_YEARS if self.runs_on(date.fromordinal(day)))
        return max((later - day for day, later in pairwise(runs)), default=len(_TWO_YEARS))

    def runs_on(self, day: date) -> bool:
        given = ((day.day, self.days), (day.isoweekday() % 7, self.weekdays))
        fits = [value in values for value, values in given if values]
        return day.month in (self.months or [day.month]) and any(fits or [True])

    @property
    def shortest_gap(self) -> int:
        """The fewest minutes between two runs, within one day or across its end."""
        times = [
            60 * hour + minute for hour in self.hours or range(24) for minute in self.minutes or range(60)
        ]
        return min(later - time for time, later in zip(times, [*times[1:], times[0] + 24 * 60], strict=True))


def parse_cron(text: str) -> Cron:
    try:
        return _parse(text)
    except ValueError as error:
        raise InputError(f"{text!r:.80} is not a cron expression: {error}.", _FIX) from None


def _parse(text: str) -> Cron:
    if len(text) > _LONGEST:
        raise ValueError(f"it is longer than {_LONGEST} characters")
    words = _MACROS.get(text.strip().lower(), text.lower()).split()
    if words and words[0].startswith("@"):
        raise ValueError(f"the short forms are {', '.join(_MACROS)}")
    if words and "tz=" in words[0]:
        raise ValueError("the time zone goes in --time-zone")
    if len(words) != len(_FIELDS):
        raise ValueError(f"it has {len(words)} field{'s' * (len(words) != 1)}")
    cron = Cron(*(field.read(word) for field, word in zip(_FIELDS, words, strict=True)))
    if cron.days and not any(cron.runs_on(date.fromordinal(day)) for day in _TWO_YEARS):
        raise ValueError(f"none of its months has a day {cron.days[0]}, so it would never run")
    return cron


def _written(values: Values, dash: str, width: int = 1) -> str:
    if values is None:
        return "*"
    runs = ([value for _, value in run] for _, run in groupby(enumerate(values), lambda at: at[1] - at[0]))
    return ",".join(dash.join(f"{end:0{width}}" for end in sorted({run[0], run[-1]})) for run in runs)
