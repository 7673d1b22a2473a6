"""Settings whose values have limits. They are checked as a classifier is chosen, before anything is stored."""

import math
from dataclasses import dataclass

from speakerid.classifiers.base import Setting, Value
from speakerid.errors import SettingError


@dataclass(frozen=True)
class Range(Setting):
    """A number from `least` to `most`."""

    least: float = 0
    most: float = math.inf

    def parse(self, key: str, given: Value) -> Value:
        value = super().parse(key, given)
        if isinstance(value, str) or not self.least <= value <= self.most:
            raise SettingError(f"{key} is {value}; give a number from {self.least:g} to {self.most:g}")
        return value


@dataclass(frozen=True)
class CountOrShare(Setting):
    """A whole number up to `most`, or a share above 0 and up to 1.0."""

    most: int = 1

    def parse(self, key: str, given: Value) -> Value:
        text = str(given).strip()
        try:
            number = float(text)
        except ValueError:
            number = math.nan
        if 0 < number <= 1 and not text.isdecimal():
            return number
        if 1 <= number <= self.most and number.is_integer():
            return int(number)
        raise SettingError(f"{key} is {text!r}; give a whole number from 1 to {self.most}, or a share such as 0.95")


@dataclass(frozen=True)
class Counts(Setting):
    """Up to `longest` whole numbers, each up to `most`. The value is their text, as in "100,50"."""

    most: int = 1
    longest: int = 1

    def parse(self, key: str, given: Value) -> Value:
        text = str(given).strip()
        try:
            counts = [int(part) for part in text.strip("()[]").replace(",", " ").split()]
        except ValueError:
            counts = []
        if not 1 <= len(counts) <= self.longest or not all(1 <= count <= self.most for count in counts):
            raise SettingError(
                f"{key} is {text!r}; give up to {self.longest} numbers from 1 to {self.most}, such as {self.default}"
            )
        return ",".join(map(str, counts))
