"""The units that numbers are written with, and how they convert."""

from __future__ import annotations

import re
from typing import NamedTuple

# Amounts are taken as written, whatever their currency.
VERSION_1_CURRENCIES = (
    "R$", "US$", "AU$", "CA$", "NZ$", "HK$", "A$", "C$", "$", "€", "£", "¥", "₹", "₽", "₩", "₺",
    "EUR", "USD", "BRL", "GBP", "CHF", "Fr.", "zł", "Kč", "kr.", "kr",
)  # fmt: skip
CURRENCIES = (
    *VERSION_1_CURRENCIES, *"￥￡￦＄฿₦₪₱₴₸₵৳円元원", "S$", "NT$", "MX$", "Rs.", "Rs",
    "Ft", "SEK", "NOK", "DKK", "PLN", "CZK", "HUF", "RON", "RUB", "TRY", "CAD", "AUD", "NZD",
    "JPY", "CNY", "RMB", "HKD", "SGD", "INR", "KRW", "MXN", "ZAR", "NGN", "KES", "AED",
)  # fmt: skip
# Credit and debit are signs and not units. Which is negative depends on whose books they are.
SIGN_WORDS = ("CR", "DR", "Cr", "Dr", "cr", "dr")
SHARES = {"%": -2, "‰": -3}
# The unit of a column in which 1.5k is 1500.
ONES = "ones"
# By quantity, each unit's power of ten. Units of different quantities do not convert.
_QUANTITIES: tuple[dict[str, int], ...] = (
    {ONES: 0, "k": 3, "K": 3, "M": 6, "mn": 6, "million": 6, "B": 9, "bn": 9, "billion": 9},
    {"nm": -9, "µm": -6, "μm": -6, "mm": -3, "cm": -2, "m": 0, "km": 3},
    {"cm²": -4, "m²": 0, "sqm": 0, "ha": 4, "km²": 6},
    {"µg": -6, "μg": -6, "mcg": -6, "mg": -3, "g": 0, "gr": 0, "gram": 0, "kg": 3, "t": 6},
    {"µl": -6, "μl": -6, "ml": -3, "cc": -3, "cl": -2, "dl": -1, "l": 0, "litre": 0, "m³": 3},
    {"ms": -3, "s": 0, "sec": 0, "second": 0},
    {"mW": -3, "W": 0, "kW": 3, "MW": 6},
    {"Wh": 0, "kWh": 3, "MWh": 6},
    {"mV": -3, "V": 0, "kV": 3},
    {"Hz": 0, "kHz": 3, "MHz": 6, "GHz": 9},
    {"Pa": 0, "hPa": 2, "mbar": 2, "kPa": 3, "bar": 5, "MPa": 6},
    {"kB": 3, "KB": 3, "MB": 6, "GB": 9, "TB": 12},
    *(
        dict.fromkeys(spellings.split(), 0)
        for spellings in (
            "min minute", "h hr hour", "d day", "wk week", "mo month", "y yr year", "in inch",
            "ft feet", "mi mile", "lb pound", "oz", "°C ºC ℃", "°F ºF ℉", "° deg", "km/h kph",
            "m/s", "mph", "mpg", "hp bhp", "rpm", "bpm", "mmHg", "psi", "kcal", "kJ", "dB", "ppm",
            "mAh", "sqft", "mg/dl", "mg/l", "g/dl", "g/l", "mmol/l",
        )
    ),
)  # fmt: skip
_MEASURES = {
    unit: (quantity, power)
    for quantity, units in enumerate(_QUANTITIES)
    for unit, power in units.items()
}


class Scale(NamedTuple):
    """What the units on a column's cells do to their numbers. The fields are TextFormat's."""

    unit: str = ""
    fractions: bool = False

    def power(self, unit: str) -> int | None:
        """The power of ten that brings a cell in `unit` to this scale; None if there is none."""
        if not unit or unit in SHARES:
            return SHARES.get(unit, 0) * self.fractions
        if not self.unit:
            return None
        (quantity, power), (own_quantity, own_power) = _measure(unit), _measure(self.unit)
        return power - own_power if quantity == own_quantity else None


AS_WRITTEN = Scale()


def _measure(unit: str) -> tuple[int | str, int]:
    """A word that is not listed is a quantity of its own."""
    plain = unit.lower().removesuffix(".")
    # A capital alone is another unit, or a code: 5 M, 5 G.
    spellings = (unit,) if len(unit) == 1 and unit != "L" else (unit, plain, plain.rstrip("s"))
    return next((_MEASURES[each] for each in spellings if each in _MEASURES), (spellings[-1], 0))


def is_listed(unit: str) -> bool:
    return isinstance(_measure(unit)[0], int)


def may_be_attached(unit: str) -> bool:
    """Whether it is a unit even with no space before it. In a code such as 12B it is none."""
    is_ratio = re.fullmatch(r"[^\W\d]+/[^\W\d]\S*", unit)
    return bool(is_listed(unit) or is_ratio or unit in ("歳", "岁", "세", "才"))


def is_multiplier(unit: str) -> bool:
    return _measure(unit)[0] == _MEASURES[ONES][0]
