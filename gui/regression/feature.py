"""The Regression tab and its commands."""

from __future__ import annotations

from typing import TYPE_CHECKING

from gui.document import Document
from gui.window.actions import Area, Command, Feature, Menu, PanelSpec, late

if TYPE_CHECKING:
    from gui.regression.panel import RegressionPanel


REGRESSION: PanelSpec[RegressionPanel] = PanelSpec(
    "regression",
    "Regression",
    Area.CENTRE,
    late("gui.regression.panel:RegressionPanel"),
    order=60,
    with_sides=False,
)


def _has_regression(document: Document) -> bool:
    models = document.project.models.values() if document.project else ()
    return any(model.family == "regression" for model in models)


FEATURE = Feature(
    commands=(
        Command(
            "show_regression",
            "Re&gression",
            Menu.MODELS,
            REGRESSION.show,
            shortcut="Ctrl+G",
            icon="mdi6.chart-scatter-plot",
            order=50,
            tip="Linear, logistic, multinomial, ordinal, Poisson or Cox regression",
        ),
        Command(
            "export_regression",
            "E&xport the regression tables…",
            Menu.MODELS,
            lambda window: REGRESSION.of(window).export(),
            _has_regression,
            order=51,
            tip="Save the regression's tables as an Excel workbook or a web page",
            contextual=True,
        ),
    ),
    panels=(REGRESSION,),
)
