"""Putting a project's report together."""

from collections.abc import Callable
from contextlib import suppress
from datetime import date

from engine.charts import ShareBar
from engine.data.core.formatting import counted
from engine.data.core.partition import Part
from engine.errors import UserError
from engine.evaluation.charts import CHARTS, roc_chart
from engine.evaluation.choice import On
from engine.evaluation.curves import Ranking
from engine.evaluation.evaluation import Evaluation
from engine.evaluation.leading import Lead
from engine.evaluation.measures import MEASURES
from engine.evaluation.metrics import Summary
from engine.evaluation.policy.gains import gains_of
from engine.evaluation.survival_charts import calibration
from engine.evaluation.tabulating import all_tables
from engine.export.wording import tree_title
from engine.model.protocol import Model
from engine.progress import Progress
from engine.project.project import Project, View
from engine.report.blocks import (
    Block,
    Figure,
    Paragraph,
    Report,
    Section,
    Tile,
    matrix_blocks,
    table_blocks,
)
from engine.report.comparison_section import Compared, comparison_sections, own_models_compared
from engine.report.frontier_section import frontier_section
from engine.report.policy_section import policy_section, policy_tiles
from engine.report.setup import data_section, settings_section
from engine.report.survival_section import survival_section
from engine.report.tree_sections import edits_section, leaves_section
from engine.results import ResultColumn, ResultTable

_MOST_IMPORTANT = 15


def compose_report(
    project: Project,
    view: View,
    title: str,
    evaluate: Callable[[Progress], Evaluation],
    diagrams: list[Figure],
    progress: Progress,
    compared: Compared | None = None,
) -> Report:
    """`diagrams` are drawn by the caller, because measuring their text needs Qt.

    Without `compared`, the project's own models are compared if that is quick.
    """
    model, tree = project.models[project.active], project.tree
    progress.report(None, "Describing the data")
    sections = [data_section(project, progress), settings_section(project, model)]
    is_policy = tree is not None and bool(tree.actions)
    measured = gains_of(project, tree)[::-1] if tree is not None and is_policy else []
    if tree is not None and is_policy:
        sections[:0] = policy_section(project, measured, diagrams), leaves_section(project, tree)
        sections.append(edits_section(tree))
    elif tree is not None:
        sections += [edits_section(tree), Section("Diagram", [*diagrams])]
        sections.append(leaves_section(project, tree))
    elif model.family == "regression":
        from engine.regression_analysis.analysis import analyse
        from engine.report.regression_section import regression_section

        sections.append(regression_section(analyse(project, model, progress)))
    if model.importance():
        sections.append(_importance_section(model))

    progress.report(None, "Measuring the model")
    tiles, cautions = [], []
    try:
        made = evaluate(progress)
    except UserError as error:
        sections.append(Section("Evaluation", [Paragraph(str(error), "caution")]))
    else:
        lead = Lead.of(project)
        if made.outcomes.events is not None:
            sections.append(survival_section(project, view, made))
        sections.append(_evaluation_section(made, lead, project.dealing_line))
        tiles, cautions = _headline_tiles(made, lead), list(made.cautions)
        # A policy acts on its actions, and not on the predicted class.
        cautions += [] if is_policy else _against_baseline(made.held_out or made.summary, lead)
    sections += comparison_sections(
        project, compared or own_models_compared(project, view, progress)
    )
    progress.report(None, "Drawing the frontier")
    # A table with one input has no frontier.
    with suppress(UserError):
        sections.append(frontier_section(project, view, progress))

    trained = project.problem.counted(project.partition.training, "training")
    if tree is not None and tree.all_counts is not None:
        trained = tree.all_counts.description(Part.TRAINING, f"training {tree.noun}")
    if is_policy:
        tiles = policy_tiles(measured[0])
    elif tree is not None:
        facts, basis = tree.facts(), "counted on" if tree.counted_on else "from"
        tiles.append(
            Tile("Leaves", f"{facts['leaves']:,}", f"depth {facts['depth']}, {basis} {trained}")
        )
    else:
        tiles.append(Tile("Columns used", f"{len(model.used_columns()):,}", f"from {trained}"))
    today = date.today()
    subtitle = f"{project.active} · {project.source_name} · {today.day} {today:%B %Y}"
    if tree is not None and is_policy:
        title = title or tree_title(tree)
    roles = project.problem.roles
    title = title or f"Predicting {f'survival ({roles.target})' if roles.event else roles.target}"
    return Report(title, subtitle, tiles, cautions, sections)


def _against_baseline(summary: Summary, lead: Lead) -> list[str]:
    quoted = lead.headline(summary)
    if quoted.beats_baseline:
        return []
    title = MEASURES[quoted.key].title
    caution = f"{title} is no better than the baseline's, which ignores the inputs."
    area = summary.interval("auc", lead.positive)
    if area is not None and area.low > 0.5:
        caution += " The model does rank the rows better than chance, as its AUC shows."
    return [caution]


def _headline_tiles(made: Evaluation, lead: Lead) -> list[Tile]:
    summary, sample = made.held_out or made.summary, "sample " * made.model.schema.is_sample
    rows = (
        counted(summary.rows, f"held-out {sample}{made.outcomes.noun}")
        if made.held_out
        else made.description
    )
    if made.flattered:
        rows += ", flattered by an earlier draw of the rows"
    elif made.tuned:
        rows += ", in view while editing"
    quoted, figures = lead.headline(summary), summary.figures(lead.positive)
    measure = MEASURES[quoted.key]
    tiles = [
        Tile(measure.title, measure.text(quoted.value), f"on {rows}"),
        Tile("Baseline", measure.text(quoted.baseline), "for a model that ignores the inputs"),
    ]
    area = "auc" if len(made.model.schema.classes) == 2 else "macro_auc"
    for key in ("auc", "lift") if lead.ranks else ("accuracy", area, "r2"):
        if key in figures and key != quoted.key:
            span = MEASURES[key].span(summary.interval(key, lead.positive))
            remark = f"95% interval {span}" if span else "on the same rows"
            if key == "lift":
                remark = f"times the overall rate of {made.outcomes.classes[lead.positive]}"
            tiles.append(Tile(MEASURES[key].title, MEASURES[key].text(figures[key]), remark))
    return tiles


def _importance_section(model: Model) -> Section:
    shares = list(model.importance().items())
    shown, top = shares[:_MOST_IMPORTANT], shares[0][1] or 1
    bars = [ShareBar([share / top], ["accent"], 260) for _, share in shown]
    columns = [
        ResultColumn("Column", [model.schema.specs[column].name for column, _ in shown]),
        ResultColumn("Share", [share for _, share in shown], ".1%"),
        ResultColumn("", bars),
    ]
    blocks: list[Block] = [ResultTable("Importance", columns)]
    if len(shares) > len(shown):
        blocks.append(Paragraph(f"The largest {len(shown)} of {len(shares):,}.", "muted"))
    return Section("Importance", blocks)


def _evaluation_section(made: Evaluation, lead: Lead, dealt: str) -> Section:
    classes, positive = made.model.schema.classes, lead.positive
    how = [dealt] * (made.on not in (On.FILE, On.TRAINING))
    said = (f"Measured on {made.description}.", *how, *made.notes)
    blocks: list[Block] = [Paragraph(" ".join(said))]
    blocks += [Paragraph(caution, "caution") for caution in made.cautions]
    for table in all_tables(made, lead):
        is_matrix = bool(classes) and tuple(table.header[1:]) == classes
        blocks += (matrix_blocks if is_matrix else table_blocks)(table)
    charts = []
    if classes and (ranking := Ranking.of(made.outcomes, positive)).defined:
        caption = (
            f"How well the model ranks “{classes[positive]}” above the rest:"
            f" AUC {ranking.auc:.3f}. The dashed line is chance."
        )
        roc = roc_chart("ROC curve", [(classes[positive], positive, ranking.roc(), ranking.auc)])
        blocks.append(Figure([roc, CHARTS["Gains"](ranking, classes[positive])[0]], caption))
        charts.append(CHARTS["Calibration"](ranking, classes[positive])[0])
    if made.outcomes.survival is not None:
        charts.append(calibration(made.outcomes)[0])
    blocks += [Figure([each._replace(size=(520, 420))], each.caption) for each in charts]
    return Section("Evaluation", blocks)
