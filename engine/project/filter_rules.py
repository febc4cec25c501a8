"""The Data tab's filters as a rule for the rows in scope."""

from collections.abc import Sequence

from engine.data.core.formatting import value_text
from engine.data.core.formula import Formula, call, column
from engine.data.core.table import ColumnSpec, Kind, Table
from engine.data.formulas.checking import all_of
from engine.data.reading.browsing import Filter
from engine.data.reading.conversion import own_levels


def rule_of(filters: Sequence[Filter], table: Table) -> Formula | None:
    """Any present rule and the filters together, less those on the model's own columns."""
    tests = [
        _test(each, table[each.column].spec)
        for each in filters
        if each.column in table and not table[each.column].spec.is_scope
    ]
    if table.scope is not None and (rule := table.scope.spec.formula) is not None:
        tests[:0] = rule.args if rule.op == "and" else [rule]
    return all_of(list(dict.fromkeys(tests))) if tests else None


def _test(kept: Filter, spec: ColumnSpec) -> Formula:
    subject = column(spec.name)
    absent = call("is_missing", subject)
    if not kept.present or not (kept.levels or kept.all_but):
        return absent if kept.missing else call("eq", 1.0, 0.0)
    if kept.levels:
        levels = own_levels(spec, kept.levels)
        if len(levels) == 1:
            test = call("ne" if kept.all_but else "eq", subject, *levels)
        else:
            test = call("in", subject, *levels)
            test = call("not", test) if kept.all_but else test
    else:
        ends = [(op, end) for op, end in (("ge", kept.low), ("le", kept.high)) if end is not None]
        ends = [("eq", ends[0][1])] if ends and kept.low == kept.high else ends
        is_date = spec.kind is Kind.DATE
        bounds = [call(op, subject, value_text(spec, x) if is_date else x) for op, x in ends]
        test = all_of(bounds or [call("not", absent)])
    return call("or", test, absent) if kept.missing else test
