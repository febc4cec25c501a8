"""A tree for a committee: its policy, gains and rules as the sheets of one workbook."""

from pathlib import Path

from engine.errors import UserError
from engine.evaluation.policy.briefing import measuring_notes, payoff_table
from engine.evaluation.policy.gains import Gains, gains_of
from engine.evaluation.policy.samples import later_sample
from engine.evaluation.policy.tables import action_summary, gains_table, separation_table
from engine.evaluation.separate_file import SeparateFile
from engine.export.rules import rules_table
from engine.export.wording import definitions_in
from engine.progress import Progress
from engine.project.project import Project
from engine.results import ResultTable, write_results
from engine.trees.core.tree import Tree


def write_tree_workbook(
    project: Project,
    tree: Tree,
    path: Path,
    progress: Progress,
    rules_first: bool = True,
    later: SeparateFile | None = None,
) -> None:
    """Scripts read the rules from the first sheet. For people, they follow the figures."""
    rules = rules_table(project, tree, progress)
    worded = dict(zip(*(column.values for column in rules.columns[:2]), strict=True))
    measured = gains_of(project, tree)[::-1]
    unread = []
    try:
        for sample in [later_sample(project, tree, later, progress)] if later else []:
            measured.append(Gains.of(tree, sample, project.positive, project.payoffs))
    except UserError as error:
        unread.append(f"The later file is left out. {error}")
    figures = [action_summary(each) for each in measured if tree.actions]
    figures += [gains_table(each, worded=worded) for each in measured]
    figures += filter(None, (separation_table(*measured), payoff_table(project)))
    facts = [
        ("Model", f"{project.active} ({tree.summary()})"),
        ("Data", project.source_name),
        *([("Later rows", later.path.name)] if later else []),
        ("Target", project.problem.roles.target),
        *(("Definition", line) for line in definitions_in(tree)),
        *(("Note", note) for note in (*measuring_notes(project, measured), *unread)),
    ]
    explained = [column for table in figures for column in table.columns]
    tips = {each.title: " ".join(each.tip.split()) for each in explained if each.tip}
    about = ResultTable.of_rows("About", ["Item", "Meaning"], [*facts, *tips.items()])
    sheets = [rules, *figures] if rules_first else [*figures, rules]
    write_results(path, [*sheets, about], progress)
