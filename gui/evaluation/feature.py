"""The result tabs, and the commands for folds, test files and sealed rows."""

from engine.data.core.partition import Part
from gui.document import Document
from gui.window.actions import Area, Command, Feature, Menu, PanelSpec, has_model, late
from gui.window.main_window import Window


def _can_seal(document: Document) -> bool:
    project = document.project
    return project is not None and has_model(document) and not project.partition.sizes[Part.SEALED]


def _can_reveal(document: Document) -> bool:
    partition = document.project.partition if document.project else None
    return bool(partition and partition.sizes[Part.SEALED] and not partition.settings.revealed)


def _has_cutoff(document: Document) -> bool:
    model = document.project.model if document.project else None
    return model is not None and model.decision.cutoff is not None


def _is_survival(document: Document) -> bool:
    model = document.project.model if document.project else None
    return model is not None and model.event is not None


def _name_tabs(window: Window) -> None:
    """A numeric target has no matrix and no ROC curve."""
    project, tabs = window.document.project, window.workbench.tabs[Area.RESULTS]
    numeric = project is not None and not project.problem.has_classes
    survival = _is_survival(window.document)
    first, curves = ("Survival", "Calibration") if survival else ("Fit", "Residuals")
    for name, other_title in (("matrix", first), ("roc", ""), ("curves", curves)):
        page = window.workbench.pages[name]
        title, at = other_title if numeric else page.spec.title, tabs.indexOf(page)
        if title != tabs.tabText(at):
            # In this order: setting the visibility cancels a hidden bar's pending layout.
            tabs.setTabVisible(at, bool(title))
            tabs.setTabText(at, title)


FEATURE = Feature(
    commands=(
        Command(
            "cross_validate",
            "Cross-&validate",
            Menu.MODELS,
            late("gui.evaluation.commands:cross_validate"),
            has_model,
            shortcut="Ctrl+K",
            icon="mdi6.view-split-horizontal",
            toolbar="Cross-validate",
            order=40,
            tip="Repeat the whole procedure on folds, and measure each on the rows it did not see",
        ),
        Command(
            "deal_rows",
            "&How rows are dealt…",
            Menu.MODELS,
            late("gui.evaluation.commands:edit_dealing"),
            has_model,
            order=41,
            tip="Keep groups of rows together, or hold out by time or by a column",
        ),
        Command(
            "fold_settings",
            "&Fold settings…",
            Menu.MODELS,
            late("gui.evaluation.commands:edit_folds"),
            has_model,
            order=41,
            tip="The number of folds, repeats and leave-one-out",
        ),
        Command(
            "test_on_file",
            "&Test on a file…",
            Menu.MODELS,
            late("gui.evaluation.commands:choose_test_file"),
            has_model,
            order=42,
        ),
        Command(
            "seal_rows",
            "Se&al a final set…",
            Menu.MODELS,
            late("gui.evaluation.commands:seal"),
            _can_seal,
            order=43,
        ),
        Command(
            "reveal_sealed",
            "Revea&l the sealed set…",
            Menu.MODELS,
            late("gui.evaluation.commands:reveal"),
            _can_reveal,
            order=44,
            contextual=True,
        ),
        Command(
            "remove_cutoff",
            "Remove the cut-&off",
            Menu.MODELS,
            late("gui.evaluation.commands:remove_cutoff"),
            _has_cutoff,
            order=45,
            contextual=True,
        ),
        Command(
            "survival_time",
            "Survival t&ime…",
            Menu.MODELS,
            late("gui.evaluation.survival_time:ask_for_time"),
            _is_survival,
            icon="mdi6.clock-outline",
            order=46,
            tip="The time at which cards, calibration and exports give survival",
            contextual=True,
        ),
    ),
    panels=tuple(
        PanelSpec(name, title, Area.RESULTS, late(f"gui.evaluation.{name}_panel:{panel}"), order)
        for name, title, panel, order in (
            ("matrix", "Matrix", "MatrixPanel", 10),
            ("metrics", "Metrics", "MetricsPanel", 15),
            ("roc", "ROC", "RocPanel", 20),
            ("curves", "Curves", "CurvesPanel", 25),
            ("folds", "K-fold", "FoldsPanel", 30),
        )
    ),
    install=lambda window: window.document.changed.connect(lambda: _name_tabs(window)),
)
