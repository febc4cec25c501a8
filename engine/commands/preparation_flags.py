"""--formula and --where."""

from argparse import ArgumentParser, Namespace

from engine.data.core.formula import Formula
from engine.data.core.naming import shortened
from engine.data.core.table import Table
from engine.data.formulas.checking import FormulaError, Type, all_of
from engine.errors import UserError
from engine.project.preparation import formula_spec, with_computed, with_rule


def add_preparation_flags(parser: ArgumentParser) -> None:
    group = parser.add_argument_group("preparing the data")
    for name, metavar, text in (
        ("--formula", "NAME=EXPR", "a computed column, such as 'ratio=debt / income'"),
        ("--where", "EXPR", "the rows in scope, here and in later files, such as 'age >= 21'"),
    ):
        group.add_argument(
            name, action="append", default=[], metavar=metavar, help=f"{text} (repeatable)"
        )


def with_flagged_steps(table: Table, arguments: Namespace) -> tuple[Table, list[str]]:
    """With notes on what may be a slip. A formula can use those before it, and a rule all."""
    notes: list[str] = []

    def parsed(flag: str, text: str, wanted: Type | None = None) -> Formula:
        # sqlglot is slow to import.
        from engine.data.formulas.parsing import parse

        try:
            formula, cautions = parse(text, table.specs, wanted)
        except FormulaError as error:
            place = f", at character {error.span[0] + 1}" if error.span and text else ""
            raise UserError(f"{flag} {shortened(text, 80)!r}{place}: {error}") from None
        notes.extend(cautions)
        return formula

    for each in arguments.formula:
        name, equals, text = each.partition("=")
        if not equals:
            raise UserError(f"--formula takes NAME=EXPR, and {each!r} has no name.")
        table = with_computed(table, formula_spec(name, parsed("--formula", text), table))
    if rules := [parsed("--where", text, Type.TEST) for text in arguments.where]:
        table = with_rule(table, all_of(rules))
    return table, notes
