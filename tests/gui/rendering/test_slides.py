"""Slides, read back with python-pptx."""

import numpy as np
import pandas as pd
import pytest
from pptx import Presentation
from pptx.util import Pt

from engine.data.formulas.parsing import parse
from engine.progress import Progress
from engine.project.preparation import with_scope
from engine.trees.editing.assigning import set_action
from gui.rendering.fonts import Fonts, Style
from gui.rendering.options import DiagramOptions, Direction
from gui.rendering.slide_surface import SlideSurface
from gui.rendering.slides import Slides
from gui.rendering.surfaces import write
from tests.policies import policy
from tests.tables import FULL, grown, problem_of

AWKWARD = '<a:t> & "x" =1'


def deck_of(tree, folder, **options):
    Slides(tree, DiagramOptions(**options), Progress()).save(folder / "tree.pptx")
    return Presentation(folder / "tree.pptx")


def parts(slide):
    """Each shape by its id, with the name of its group."""
    groups = [each for each in slide.shapes if hasattr(each, "shapes")]
    return {shape.shape_id: (shape, group.name) for group in groups for shape in group.shapes}


def ends(connector):
    """Where it is drawn, after its flips and its turn."""
    place = connector.element.spPr.xfrm
    half = (
        complex(connector.width * (-1) ** place.flipH, connector.height * (-1) ** place.flipV) / 2
    )
    half *= 1j ** (place.rot / 90)
    centre = complex(connector.left + connector.width / 2, connector.top + connector.height / 2)
    return centre - half, centre + half


def site(shape, number):
    across, down = ((0.5, 0), (0, 0.5), (0.5, 1), (1, 0.5))[number]
    return complex(shape.left + across * shape.width, shape.top + down * shape.height)


@pytest.mark.parametrize("direction", Direction)
def test_connectors_are_glued_where_they_are_drawn(qapp, tmp_path, direction):
    tree = policy().tree
    (slide,) = deck_of(tree, tmp_path, direction=direction).slides
    shapes, joined = parts(slide), set()
    for connector in (each for each in slide.shapes if each.name.startswith("Branch")):
        glue = connector.element.xpath(".//a:stCxn | .//a:endCxn")
        for each, end in zip(glue, ends(connector), strict=True):
            assert abs(site(shapes[each.id][0], each.idx) - end) < 5
        joined.add(tuple(shapes[each.id][1] for each in glue))
    ids, parent = tree.structure.ids, tree.structure.parent
    branches = {(f"Node {ids[parent[at]]}", f"Node {ids[at]}") for at in range(1, len(ids))}
    assert joined == branches | {(child, child) for _, child in branches}


def test_text_stays_text(qapp, tmp_path):
    deck = deck_of(set_action(policy().tree, [4], AWKWARD), tmp_path, title=f"{AWKWARD}\0")
    (slide,) = deck.slides
    texts = {(shape.text_frame.text, group) for shape, group in parts(slide).values()}
    assert {(AWKWARD, "Node 4"), (AWKWARD, "Legend"), ("score ≤ 1.5", "Node 3")} <= texts
    assert slide.shapes.title.text.startswith(AWKWARD) and not deck.core_properties.author
    assert deck.slide_width * 9 == deck.slide_height * 16


def test_a_large_tree_continues_on_slides_that_can_be_read(qapp, tmp_path):
    random = np.random.default_rng(0)
    frame = pd.DataFrame({"a": random.random(150), "y": random.choice(["p", "q"], 150)})
    tree = grown(problem_of(frame.assign(b=random.random(150)), "y"), **FULL)
    deck, shown = deck_of(tree, tmp_path), set()
    assert len(deck.slides) > 1
    for slide in deck.slides:
        for shape, group in parts(slide).values():
            shown.add(group)
            assert 0 <= shape.left <= deck.slide_width - shape.width
            assert 0 <= shape.top <= deck.slide_height - shape.height
            assert all(run.font.size >= Pt(7.99) for run in shape.text_frame.paragraphs[0].runs)
    assert shown == {"Legend", *(f"Node {each}" for each in tree.structure.ids)}
    assert len(deck_of(tree, tmp_path, depth=0).slides) == 1


def test_the_surface_draws_what_charts_need(qapp):
    deck = Presentation()
    surface = SlideSurface(deck.slides.add_slide(deck.slide_layouts[6]), Fonts(), (10, 0), 2)
    surface.lines([[(0, 0), (5, 5)]], "#000000", 1, dashed=True)
    surface.polygon([(0, 0), (5, 0), (5, 5)], "#000000", 0.5)
    surface.dots([(2.5, 2.5)], 5, "#000000")
    for shape in surface.shapes:
        assert (shape.left, shape.top, shape.width) == (Pt(10), 0, Pt(10))
    write(surface, (0, 50), "Rate", Style.LABEL, "#000000", anchor=0.5, upright=True)
    assert surface.shapes[-1].rotation == 270


def test_a_slide_defines_its_computed_columns_and_its_rows(qapp, tmp_path):
    project = policy()
    project = with_scope(project, parse("balance < 3500", project.table.specs).formula, Progress())
    (slide,) = deck_of(project.tree, tmp_path).slides
    texts = [shape.text_frame.text for shape in slide.shapes if shape.has_text_frame]
    assert "Rows in scope: balance < 3500" in texts
    assert slide.notes_slide.notes_text_frame.text == "Rows in scope: balance < 3500"
