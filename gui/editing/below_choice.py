"""What becomes of the tests below a node whose test is changed."""

from PySide6.QtWidgets import QComboBox

from gui.widgets.text import tooltip


class BelowChoice(QComboBox):
    def __init__(self) -> None:
        super().__init__()
        self.addItems(["Keep tests below", "Regrow below"])
        self.setAccessibleName("The tests below")
        self.setToolTip(
            tooltip(
                "Keep: the tests below stay and their rows are counted again.\n"
                "Regrow: the automatic tests below are grown anew. Hand work stays either way."
            )
        )

    @property
    def regrow(self) -> bool:
        return self.currentIndex() == 1
