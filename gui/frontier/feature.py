"""The Frontier tab."""

from gui.window.actions import Area, Command, Feature, Menu, PanelSpec, has_model, late

FEATURE = Feature(
    commands=(
        Command(
            "grow_on_two",
            "Grow a tree on the frontier's t&wo columns",
            Menu.MODELS,
            late("gui.frontier.panel:grow_on_two"),
            enabled=has_model,
            order=18,
            tip="Add a tree that splits only on these two columns, so the plot shows all of it",
        ),
    ),
    panels=(
        PanelSpec(
            "frontier", "Frontier", Area.CENTRE, late("gui.frontier.panel:FrontierPanel"), order=30
        ),
    ),
)
