"""What a reader of a policy's figures must be told, in the report and in the workbook."""

from collections.abc import Sequence
from itertools import islice

from engine.data.core.formatting import counted, exact_number
from engine.evaluation.choice import On
from engine.evaluation.evaluation import was_tuned
from engine.evaluation.policy.gains import Gains
from engine.evaluation.policy.money import applying
from engine.evaluation.policy.tables import policy_notes
from engine.model.payoffs import Payoff
from engine.project.project import Project
from engine.results import ResultTable
from engine.trees.core.constraints import breaches

_MOST_BREACHES = 3


def measuring_notes(project: Project, measured: Sequence[Gains]) -> list[str]:
    """On the rows, the events and what is left out. The first of `measured` is the one quoted."""
    lead, schema = measured[0], measured[0].tree.schema
    notes = [f"Measured on {', and on '.join(each.sample.description for each in measured)}."]
    if lead.sample.on is On.TRAINING:
        notes.append("None are held out, so these figures are too hopeful.")
    else:
        notes.append(project.dealing_line)
        if lead.tree.actions or was_tuned(lead.tree):
            notes.append("The held-out rows were in view while the tree was edited.")
    if lead.has_classes:
        target, event = schema.specs[schema.target].name, schema.classes[lead.positive]
        notes.append(f"An event is a {schema.noun} whose {target} is “{event}”.")
    if weight := project.problem.roles.weight:
        notes.append(f"Shares, rates and money are weighted by {weight}.")
    notes += [
        f"Node {lead.tree.structure.ids[node]} breaks a constraint. {' '.join(said)}"
        for node, said in islice(breaches(lead.tree).items(), _MOST_BREACHES)
    ]
    if (more := len(breaches(lead.tree)) - _MOST_BREACHES) > 0:
        notes.append(f"{counted(more, 'more node breaks', 'more nodes break')} one.")
    return [each for each in (*notes, *policy_notes(*measured)) if each]


def _worth(payoff: Payoff) -> str:
    """Such as "-50 - 0.5 × balance"."""
    terms = [exact_number(payoff.fixed)] if payoff.fixed or payoff.column is None else []
    if payoff.column is not None:
        sign = ("- " if payoff.factor < 0 else "+ ") if terms else "-" * (payoff.factor < 0)
        terms.append(f"{sign}{exact_number(abs(payoff.factor))} × {payoff.column}")
    return " ".join(terms)


def payoff_table(project: Project) -> ResultTable:
    """The values of money on which the profit rests. Empty if there are none."""
    problem = project.problem
    rows = [
        (each.action, each.outcome or "any", _worth(each))
        for each in applying(project.payoffs, problem.classes)
    ]
    return ResultTable.of_rows("Money", ["Action", "Outcome", f"Value of a {problem.noun}"], rows)
