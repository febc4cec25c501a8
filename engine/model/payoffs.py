"""What each action earns or loses, by the outcome of the row."""

import msgspec

LARGEST_AMOUNT = 1e15


class Payoff(msgspec.Struct, frozen=True, omit_defaults=True):
    """A row is worth `fixed` plus `factor` times its value in `column`. A loss is negative."""

    action: str
    # A class. For a numeric target it is empty, and `column` may be the target.
    outcome: str = ""
    fixed: float = 0.0
    column: str | None = None
    factor: float = 1.0

    def __post_init__(self) -> None:
        if not (abs(self.fixed) <= LARGEST_AMOUNT and abs(self.factor) <= LARGEST_AMOUNT):
            raise ValueError("an amount of money is invalid")


Payoffs = tuple[Payoff, ...]


def valued_actions(payoffs: Payoffs) -> tuple[str, ...]:
    return tuple(dict.fromkeys(each.action for each in payoffs))
