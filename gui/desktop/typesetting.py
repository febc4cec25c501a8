"""Turns a page of the manual into a document that is pleasant to read."""

from collections.abc import Iterator

from PySide6.QtCore import Qt, QUrl
from PySide6.QtGui import (
    QColor,
    QFont,
    QFontDatabase,
    QImage,
    QTextBlock,
    QTextBlockFormat,
    QTextCharFormat,
    QTextCursor,
    QTextDocument,
    QTextFormat,
    QTextFrameFormat,
    QTextLength,
    QTextTable,
)

from gui.desktop.pages import DOCS, anchor
from gui.theme import THEME

PICTURE_WIDTH = 700
_HEADING_SCALES = {1: 1.8, 2: 1.35, 3: 1.1}
_PROPORTIONAL = QTextBlockFormat.LineHeightTypes.ProportionalHeight.value


def typeset(document: QTextDocument, markdown: str, pixel_ratio: float) -> None:
    features = QTextDocument.MarkdownFeature
    document.setMarkdown(markdown, features.MarkdownDialectGitHub | features.MarkdownNoHTML)
    document.setDocumentMargin(24)
    document.setIndentWidth(22)
    editing = QTextCursor(document)
    editing.beginEditBlock()
    for block in blocks(document):
        _space(block)
        # Setting a format merges fragments, so list them first.
        for cursor, form in list(_fragments(block)):
            _letter(document, form, block, pixel_ratio)
            cursor.setCharFormat(form)
    for frame in document.rootFrame().childFrames():
        if isinstance(frame, QTextTable):
            _rule(frame)
    editing.endEditBlock()


def blocks(document: QTextDocument) -> Iterator[QTextBlock]:
    return map(document.findBlockByNumber, range(document.blockCount()))


def _fragments(block: QTextBlock) -> Iterator[tuple[QTextCursor, QTextCharFormat]]:
    for span in block.textFormats():
        cursor = QTextCursor(block)
        cursor.setPosition(block.position() + span.start)
        cursor.setPosition(cursor.position() + span.length, QTextCursor.MoveMode.KeepAnchor)
        yield cursor, QTextCharFormat(span.format)


def _is_code(block: QTextBlock) -> bool:
    return block.blockFormat().hasProperty(QTextFormat.Property.BlockCodeLanguage)


def _space(block: QTextBlock) -> None:
    cursor, form = QTextCursor(block), block.blockFormat()
    above, below = 8, 8
    if _is_code(block):
        above, below = (0 if _is_code(each) else 10 for each in (block.previous(), block.next()))
        form.setBackground(QColor(THEME.colours.window))
        form.setNonBreakableLines(False)
    elif form.headingLevel():
        above = 0 if form.headingLevel() == 1 else 22
    elif cursor.currentTable() is not None:
        above = below = 0
    elif block.textList() is not None:
        above = below = 4
    if not _is_code(block) and "\ufffc" not in block.text():
        form.setLineHeight(112, _PROPORTIONAL)
    form.setTopMargin(above)
    form.setBottomMargin(below)
    cursor.setBlockFormat(form)


def _letter(
    document: QTextDocument, form: QTextCharFormat, block: QTextBlock, pixel_ratio: float
) -> None:
    size = document.defaultFont().pointSizeF()
    if level := block.blockFormat().headingLevel():
        form.clearProperty(QTextFormat.Property.FontSizeAdjustment)
        form.setFontPointSize(size * _HEADING_SCALES.get(level, 1))
        form.setFontWeight(QFont.Weight.DemiBold)
        form.setAnchor(True)
        form.setAnchorNames([anchor(block.text())])
    elif form.fontFixedPitch() or _is_code(block):
        form.setFontFamilies(
            [QFontDatabase.systemFont(QFontDatabase.SystemFont.FixedFont).family()]
        )
        form.setFontPointSize(size * 0.92)
    if form.anchorHref():
        form.setForeground(QColor(THEME.colours.accent))
    if form.isImageFormat():
        _add_picture(document, form.toImageFormat().name(), pixel_ratio)


def _add_picture(document: QTextDocument, name: str, pixel_ratio: float) -> None:
    """Scaled here, because a text document scales pictures coarsely."""
    picture = QImage(str(DOCS / name))
    if not picture.isNull():
        width = round(min(picture.width(), PICTURE_WIDTH) * pixel_ratio)
        picture = picture.scaledToWidth(width, Qt.TransformationMode.SmoothTransformation)
        picture.setDevicePixelRatio(pixel_ratio)
        document.addResource(QTextDocument.ResourceType.ImageResource, QUrl(name), picture)


def _rule(table: QTextTable) -> None:
    form = table.format()
    form.setBorder(0)
    form.setBorderCollapse(True)
    form.setCellSpacing(0)
    form.setCellPadding(6)
    form.setTopMargin(6)
    form.setBottomMargin(10)
    # Not all of it, because rounding in the columns can add a pixel and a scroll bar.
    form.setWidth(QTextLength(QTextLength.Type.PercentageLength, 99))
    table.setFormat(form)
    for row in range(table.rows()):
        for column in range(table.columns()):
            cell = table.cellAt(row, column)
            look = cell.format().toTableCellFormat()
            look.setBottomBorder(1)
            look.setBottomBorderStyle(QTextFrameFormat.BorderStyle.BorderStyle_Solid)
            look.setBottomBorderBrush(QColor(THEME.colours.border))
            if row == 0:
                look.setBackground(QColor(THEME.colours.window))
            cell.setFormat(look)
