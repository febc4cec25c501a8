"""Seconds as a time of day or a duration."""

from decimal import Decimal


def clock_time(seconds: float) -> str:
    """Exactly, such as 01:02:03.5."""
    whole, _, fraction = f"{Decimal(repr(abs(float(seconds)))):f}".partition(".")
    minutes, second = divmod(int(whole), 60)
    text = f"{'-' if seconds < 0 else ''}{minutes // 60:02}:{minutes % 60:02}:{second:02}"
    return f"{text}.{fraction}" if fraction.strip("0") else text
