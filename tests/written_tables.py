"""Seeded columns in every form that the reader accepts, as the text of a file."""

import re
from datetime import datetime, timedelta

from engine.data.core.table import Kind

ROWS = 60
_FULL_WIDTH = {code: code + 0xFEE0 for code in range(33, 127)}
_MONTHS = {
    "de": "Januar Februar März April Mai Juni Juli August September Oktober November Dezember",
    "fr": "janvier février mars avril mai juin juillet août septembre octobre novembre décembre",
    "pt": "janeiro fevereiro março abril maio junho julho agosto set outubro novembro dez",
}


def _pick(random, choices):
    return choices[random.integers(len(choices))]


def _digits(number, decimal=".", group=""):
    return f"{abs(number):,}".removesuffix(".0").translate({44: group, 46: decimal})


def numbers(*frames, decimal=".", group="", most=7):
    """Each frame is a positive and a negative form, such as "${}|(${})"."""

    def write(random):
        number = round(
            random.uniform(-0.3, 1) * 10.0 ** random.integers(1, most), _pick(random, (0, 2))
        )
        positive, _, negative = _pick(random, frames).partition("|")
        frame = positive if number >= 0 else negative or f"-{positive}"
        return frame.format(_digits(number, decimal, group))

    return write


def _moment(random):
    return datetime(1975, 1, 1) + timedelta(milliseconds=int(random.integers(15 * 10**11)))


def dates(*forms):
    """As strftime, with %o for 1st, %{de} for a German month, and %q for milliseconds."""

    def write(random):
        moment, form = _moment(random), _pick(random, forms)
        ending = {1: "st", 2: "nd", 3: "rd"}.get(moment.day % 10 * (moment.day // 10 != 1), "th")
        own = {"%o": f"{moment.day}{ending}", "%q": f"{moment.microsecond // 1000:03}"}
        own |= {"%-d": moment.day, "%-m": moment.month, "%-I": (moment.hour - 1) % 12 + 1}
        own |= {f"%{{{key}}}": names.split()[moment.month - 1] for key, names in _MONTHS.items()}
        for code, text in own.items():
            form = form.replace(code, str(text))
        # Field by field, since strftime on Windows takes only the characters of its code page.
        return re.sub("%.", lambda field: moment.strftime(field[0]), form)

    return write


def clocks(*forms):
    def write(random):
        d, h, m, s, f = (int(random.integers(most)) for most in (40, 24, 60, 60, 100))
        half = {"i": (h - 1) % 12 + 1, "p": "AM" if h < 12 else "PM"}
        return _pick(random, forms).format(d=d, h=h, m=m, s=s, f=f, long=h * d, **half)

    return write


def one_of(*cells):
    return lambda random: _pick(random, cells)


def mostly(usual, *odd):
    """With one cell in twelve from `odd`."""
    return lambda random: _pick(random, odd) if random.random() < 1 / 12 else usual(random)


def through(change, write):
    return lambda random: change(write(random))


def _indian(random):
    lakhs, rest = random.integers(1, 99), random.integers(1000, 99_999)
    return f"₹{lakhs},{rest // 1000:02},{rest % 1000:03}"


def _day_count(random):
    return str(round(random.uniform(28_000, 46_000), _pick(random, (None, 3))))


_PLAIN = numbers("{}")
CONTINUOUS = {
    "dash for cents": lambda random: f"{random.integers(1, 900)}{_pick(random, (',-', ',50'))}",
    "dash for zero": lambda random: _pick(random, ("$ -", *[f"$ {random.integers(900)}"] * 5)),
    "yen": numbers("{}円", group=","),
    "code in front": numbers("SEK {}", decimal=",", group=" "),
    "concentration": numbers("{}ng/mL"),
    "french hours": clocks("{h}h{m:02}"),
    "german hours": clocks("{h}:{m:02} Uhr"),
    "plain": _PLAIN,
    "signed": numbers("+{}|-{}"),
    "exponents": lambda random: f"{random.normal() * 10.0 ** random.integers(-9, 9):.4e}",
    "flags": one_of("0", "1"),
    "markers": mostly(_PLAIN, "NA", "n/a", "?", "-", ".", "NaN", "#DIV/0!"),
    "strays": mostly(_PLAIN, "ask", "5-10", "1.2.3"),
    "padded": numbers(" {} | -{}", "{}"),
    "grouped": numbers("{}", group=","),
    "comma": numbers("{}", decimal=","),
    "comma grouped": numbers("{}", decimal=",", group="."),
    "swiss": numbers("Fr. {}|Fr. -{}", "CHF {}", group="'"),
    "french": numbers("{}\u00a0€", decimal=",", group="\u202f"),
    "spaces": numbers("{} zł", decimal=",", group=" "),
    "kronor": numbers("{} kr", "{} kr.", "kr {}"),
    "dollars": numbers("${}|-${}", "${}|$-{}", "US$ {}", "{}", group=","),
    "accounts": numbers("${}|(${})", "${}|$({})", "{}|({})", group=","),
    "trailing minus": numbers("{}|{}-", decimal=",", group="."),
    "true minus": numbers("{}|−{}", "{}|– {}"),
    "reais": mostly(numbers("R$ {}", decimal=",", group="."), "1,2,3", "R$", "R$ 1.23.4"),
    "rupees": _indian,
    "both marks": mostly(numbers("{}", most=3), "12,5", "1.200,75", "0,125"),
    "percent": numbers("{}%", "{} %", most=3),
    "percent comma": numbers("{} %|({}) %", decimal=",", most=3),
    "percent among fractions": mostly(lambda random: f"{random.random():.3f}", "12%", "7.3%"),
    "per mille": numbers("{}‰", "{}%", most=3),
    "millimetres": numbers("{} mm", "{}mm"),
    "lengths": numbers("{} mm", "{} mm", "{} cm", "{} m", "{}"),
    "areas": numbers("{} m²", "{} ha", decimal=","),
    "speeds": numbers("{} km/h", "{} kph"),
    "thousands": numbers("${}k", "${}M", "${}", most=3),
    "own unit": numbers("{} points", most=3),
    "bounds": mostly(_PLAIN, ">20", "<0.5", "≥ 100", "65+"),
    "bounds with units": mostly(numbers("{} mg/l"), "<0.1 mg/l", ">900 mg/l"),
    "infinity": mostly(_PLAIN, "inf", "-Inf", "∞"),
    "full width": mostly(through(lambda text: text.translate(_FULL_WIDTH), _PLAIN), "12.5"),
    "time of day": clocks("{h:02}:{m:02}", "{h}:{m:02}:{s:02}"),
    "am and pm": clocks("{i}:{m:02} {p}", "{i}:{m:02}:{s:02}{p}", "{i}\u202f{p}"),
    "laps": clocks("{m}:{s:02}.{f:02}", "{m}:{s:02},{f}"),
    "long durations": mostly(clocks("{long}:{m:02}:{s:02}", "-{h}:{m:02}:{s:02}.{f}"), "1:75:00"),
    "days": clocks("{d} days {h:02}:{m:02}:{s:02}", "1 day, {h}:{m:02}:{s:02}"),
    "durations in words": clocks("{h}h {m}m", "{d}d {h}h {m}m {s}s", "{h} hours, {m} mins"),
    "iso durations": clocks("PT{h}H{m}M{s}S", "P{d}DT{h}H"),
}
DATES = {
    "iso months": dates("%Y-%m"),
    "months first": dates("%m/%Y"),
    "month names": dates("%b-%Y", "%B %Y"),
    "short months": dates("%b-%y"),
    "short year first": dates("24/%m/%d", "23/%m/%d"),
    "iso": dates("%Y-%m-%d"),
    "iso times": dates("%Y-%m-%d %H:%M:%S", "%Y-%m-%dT%H:%M", "%Y-%m-%dT%H:%M:%S.%q", "%Y-%m-%d"),
    "iso markers": mostly(dates("%Y-%m-%d"), "NA", "-", "9999-12-31", "2000-02-29"),
    "no such day": mostly(dates("%Y-%m-%d"), "2023-02-30", "1900-02-29", "2024-01-05 25:00"),
    "zones": dates(*(f"%Y-%m-%dT%H:%M:%S{end}" for end in ("Z", "-03:30", "+0100", ".%q+02"))),
    "utc": dates("%Y-%m-%d %H:%M:%S UTC", "%Y-%m-%d %H:%M:%S,%q"),
    "unpadded": dates("%Y-%-m-%-d", "%Y/%m/%d"),
    "day first": mostly(dates("%d/%m/%Y", "%-d/%-m/%Y"), "31/04/2024", "soon", "29/02/2000"),
    "month first": dates("%m/%d/%y %-I:%M %p", "%-m/%-d/%Y", "%m-%d-%Y %I:%M:%S%p"),
    "dotted": dates("%d.%m.%Y %H:%M", "%-d. %-m. %Y.", "%d.%m.%y"),
    "mixed": dates("%m/%d/%Y", "%d.%m.%Y", "%Y-%m-%d", "%-d %b %Y", "%B %-d, %Y"),
    "oracle": through(str.upper, dates("%d-%b-%y")),
    "sas": dates("%d%b%Y", "%d%b%Y:%H:%M:%S", "%-d%B%y"),
    "long": dates("%A, %B %o, %Y", "%b. %-d %Y", "%o %B %Y"),
    "mail": dates("%a, %d %b %Y %H:%M:%S GMT", "%a, %-d %b %Y %H:%M:%S -0500"),
    "german": dates("%-d. %{de} %Y", "Mo., %-d. %{de} %Y, %H:%M"),
    "french capitals": through(str.upper, dates("%-d %{fr} %Y")),
    "portuguese": dates("segunda-feira, %-d de %{pt} de %Y"),
    "japanese": dates("%Y年%-m月%-d日", "%Y년 %-m월 %-d일"),
    "with day counts": mostly(dates("%d/%m/%Y"), "45000", "30123.5"),
}
DATES_AS_NUMBERS = {
    "years": dates("%Y"),
    "packed": dates("%Y%m%d"),
    "day counts": _day_count,
    "day counts with commas": through(lambda text: text.replace(".", ","), _day_count),
    "seconds": lambda random: str(random.integers(2 * 10**8, 2 * 10**9)),
}
LEVELS = {
    "words": one_of("north", "North", "NORTH", " north", "south\t", "New York", "\u00a0east", "?"),
    "codes": one_of("Aa", "aa", "AA", "007", "07", "7", "BMW", "Audi", "audi"),
    "accents": one_of("Zürich", "ZÜRICH", "Zurich", "Côte", "Co\u0302te", "İzmir", "東京", "🌳"),
    "truths": one_of("yes", "Y", "TRUE", "no", "N", "0"),
    "awkward": one_of(
        "a<b", "R&D", 'say "hi"', "it's", "back\\", "two\nlines", "*/ --", "${x}", "%s"
    ),
    "scale": one_of("Low", "Medium", "High"),
}
VALUES_AS_LEVELS = {
    "number levels": one_of("1", "2", "2.5", "-3", "1234567", "1234568"),
    "flag levels": one_of("0", "1"),
    "comma levels": one_of("1,5", "2", "1.200,25"),
    "amount levels": one_of("$5", "$1,200.50", "($3)"),
    "date levels": one_of("25/01/2024", "3/02/2024", "03/02/2024", "13/12/1999"),
    "iso levels": one_of("2024-01-25", "2024-02-03"),
    "clock levels": one_of("8:30", "08:30:00", "17:05"),
}
# By name: how to write a cell, the kind that the reader finds, and the kind that the user chooses.
FORMS = {
    **{name: (write, Kind.CONTINUOUS, None) for name, write in CONTINUOUS.items()},
    **{name: (write, Kind.DATE, None) for name, write in DATES.items()},
    **{name: (write, Kind.CONTINUOUS, Kind.DATE) for name, write in DATES_AS_NUMBERS.items()},
    **{name: (write, None, None) for name, write in LEVELS.items()},
    **{name: (write, None, Kind.NOMINAL) for name, write in VALUES_AS_LEVELS.items()},
}


def written_column(form, random, rows=ROWS):
    return [FORMS[form][0](random) if random.random() < 0.95 else "" for _ in range(rows)]
