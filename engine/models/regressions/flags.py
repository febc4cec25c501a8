"""The flags of `fit` that only regressions have."""

from argparse import ArgumentParser


def add_flags(parser: ArgumentParser) -> None:
    group = parser.add_argument_group("regressions")
    add = group.add_argument
    add("--exposure", metavar="COL", help="for poisson: the time or size that each count is over")
    add("--event-value", metavar="VALUE", help="for cox: the value that marks an event")
    add(
        "--interaction",
        nargs=2,
        action="append",
        default=[],
        metavar="COL",
        help="add the product of two predictors; repeatable",
    )
    add("--no-intercept", action="store_true", help="for linear: fit through the origin")
    add("--robust", action="store_true", help="robust errors for linear, logistic and poisson")
    add("--alpha", type=float, default=0.05, metavar="P", help="the significance level (0.05)")
    add("--screen", type=float, metavar="P", help="keep predictors whose univariate p is below P")
    add("--backward", choices=("p-value", "aic"), help="backward elimination")
    add(
        "--keep",
        action="append",
        default=[],
        metavar="COL",
        help="a predictor that stays despite selection or many missing values; repeatable",
    )
