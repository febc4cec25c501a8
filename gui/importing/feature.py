from PySide6.QtGui import QKeySequence

from gui.window.actions import Command, Feature, Menu, always, late

FEATURE = Feature(
    commands=(
        Command(
            "open",
            "&Open…",
            Menu.FILE,
            late("gui.importing.opening:choose_and_open"),
            always,
            shortcut=QKeySequence.StandardKey.Open,
            icon="mdi6.folder-open-outline",
            toolbar="Open",
            order=10,
            tip="Open a data file or a project",
        ),
        Command(
            "open_folder",
            "Ope&n a folder…",
            Menu.FILE,
            late("gui.importing.opening:choose_and_open_folder"),
            always,
            order=10,
            tip="Open a folder of CSV or Parquet files as one table",
        ),
        Command(
            "import_with_options",
            "&Import with options…",
            Menu.FILE,
            late("gui.importing.opening:import_with_options"),
            always,
            shortcut="Ctrl+Shift+O",
            order=11,
            tip="Preview a data file and choose how it is read",
        ),
        Command(
            "read_again",
            "Read a&gain with options…",
            Menu.FILE,
            late("gui.importing.opening:read_again"),
            order=12,
            tip="Read this project's data file again, in another way",
        ),
        Command(
            "refresh_data",
            "Refresh with a later file…",
            Menu.FILE,
            late("gui.importing.refreshing:choose_and_refresh"),
            order=13,
            tip="Replace or extend the data. Your trees stay, and are recounted",
        ),
        Command(
            "find_source",
            "Find the sample's source…",
            Menu.FILE,
            late("gui.importing.opening:find_source"),
            lambda document: bool(document.project and document.project.sampled),
            order=13,
            tip="Point to the new place of the file or folder from which the sample was drawn",
            contextual=True,
        ),
        Command(
            "import_summary",
            "Import su&mmary…",
            Menu.FILE,
            late("gui.importing.summary:show_summary"),
            order=14,
            tip="What was skipped, merged or counted as missing",
        ),
        Command(
            "paste_table",
            "&Paste as a new table",
            Menu.EDIT,
            late("gui.importing.opening:paste_table"),
            always,
            shortcut=QKeySequence.StandardKey.Paste,
            icon="mdi6.content-paste",
            order=25,
            tip="Open the cells that you copied from a spreadsheet",
        ),
    )
)
