"""A tree for a committee: its policy, gains and rules as the sheets of one workbook."""

from pathlib import Path, PurePath

from engine.evaluation.policy.briefing import measuring_notes, payoff_table
from engine.evaluation.policy.gains import gains_of
from engine.evaluation.policy.tables import action_summary, gains_table, separation_table
from engine.export.rules import rules_table
from engine.progress import Progress
from engine.project.project import Project
from engine.results import ResultTable, write_results
from engine.trees.core.tree import Tree


def write_tree_workbook(
    project: Project, tree: Tree, path: Path, progress: Progress, rules_first: bool = True
) -> None:
    """Scripts read the rules from the first sheet. For people, they follow the figures."""
    rules = rules_table(project, tree, progress)
    worded = dict(zip(*(column.values for column in rules.columns[:2]), strict=True))
    measured = gains_of(project, tree)[::-1]
    figures = [action_summary(each) for each in measured if tree.actions]
    figures += [gains_table(each, worded=worded) for each in measured]
    figures += filter(None, (separation_table(*measured), payoff_table(project)))
    facts = [
        ("Model", f"{project.active} ({tree.summary()})"),
        ("Data", PurePath(project.source).name or "a pasted table"),
        ("Target", project.problem.roles.target),
        *(("Note", note) for note in measuring_notes(project, measured)),
    ]
    explained = [column for table in figures for column in table.columns]
    tips = {each.title: " ".join(each.tip.split()) for each in explained if each.tip}
    about = ResultTable.of_rows("About", ["Item", "Meaning"], [*facts, *tips.items()])
    sheets = [rules, *figures] if rules_first else [*figures, rules]
    write_results(path, [*sheets, about], progress)
