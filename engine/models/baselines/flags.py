"""The flags of `fit` that belong to these models."""

from argparse import ArgumentParser


def add_flags(parser: ArgumentParser) -> None:
    group = parser.add_argument_group("boosting, svm, perceptron and neural-net")
    group.add_argument("--learning-rate", type=float, metavar="X", help="boosting (default 0.1)")
    group.add_argument("--svm-cost", type=float, metavar="C", help="the SVM's C (default 1)")
    group.add_argument("--passes", type=int, metavar="N", help="the perceptron (default 10)")
    group.add_argument("--hidden-units", type=int, metavar="N", help="the network (default 32)")
