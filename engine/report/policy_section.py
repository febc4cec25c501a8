"""The opening of the report on a tree that has actions."""

from collections.abc import Sequence
from dataclasses import replace

from engine.evaluation.policy.briefing import measuring_notes, payoff_table
from engine.evaluation.policy.gains import Gains
from engine.evaluation.policy.tables import (
    action_names,
    action_summary,
    gains_columns,
    rate_column,
    separation_table,
)
from engine.project.project import Project
from engine.report.blocks import Block, Figure, Paragraph, Section, Tile, table_blocks
from engine.results import ResultColumn, ResultTable

_MOST_TILES = 4
# Those of the gains table that fit across a page.
_GAINS = (
    *("rows", "events", "rate", "lift", "survival", "cumulative_share", "cumulative_events"),
    *("order", "profit", "cumulative_profit"),
)


def policy_tiles(gains: Gains) -> list[Tile]:
    """The share and the rate of the largest actions, and the profit."""
    summary, schema = action_summary(gains), gains.tree.schema
    columns = {each.title: each for each in summary.columns}
    shares, whole = columns["Share"], len(summary) - 1
    rate = columns[rate_column(gains.tree, gains.positive, gains.rate).title]
    figure = f"{schema.classes[gains.positive]} rate" if gains.has_classes else gains.tree.mean_name
    largest = sorted(range(whole), key=lambda row: -shares.values[row])[:_MOST_TILES]
    tiles = [
        Tile(
            columns["Action"].shown(row),
            shares.shown(row),
            f"of {gains.sample.description}; {figure} {rate.shown(row)}",
        )
        for row in sorted(largest)
    ]
    if "Profit" in columns:
        each = f"{columns[f'Profit per {schema.noun}'].shown(whole)} per {schema.noun}"
        remark = f"on {gains.sample.description}; {each}"
        tiles.append(Tile("Profit", columns["Profit"].shown(whole), remark))
    return tiles


def policy_section(project: Project, measured: Sequence[Gains], diagrams: list[Figure]) -> Section:
    """`measured` has the held-out rows first."""
    blocks: list[Block] = [Paragraph(" ".join(measuring_notes(project, measured)))]
    for each in measured:
        title = f"Actions on {each.sample.description}"
        blocks += table_blocks(replace(action_summary(each), title=title))
    if money := payoff_table(project):
        blocks += table_blocks(money)
    blocks += [*diagrams, *_gains_blocks(measured[0])]
    if separation := separation_table(*measured):
        blocks += table_blocks(separation)
    return Section("Policy", blocks)


def _gains_blocks(gains: Gains) -> list[Block]:
    tree, figures = gains.tree, gains_columns(gains)
    columns = [
        ResultColumn("Leaf", [str(each) for each in tree.structure.ids[gains.leaves]]),
        ResultColumn("Action", action_names(tree, gains.actions)),
        *(figures[key] for key in _GAINS if key in figures),
    ]
    heading, *table = table_blocks(ResultTable(f"Gains on {gains.sample.description}", columns))
    said = "From the highest score in training down. The section Leaves gives each leaf's rule."
    if "order" in figures and any(figures["order"].values):
        said += f" Order: {figures['order'].tip[0].lower()}{figures['order'].tip[1:]}"
    return [heading, Paragraph(said, "muted"), *table]
