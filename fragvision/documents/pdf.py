"""A report laid out on A4."""

import io
from itertools import zip_longest
from pathlib import Path
from typing import Any
from xml.sax.saxutils import escape

import matplotlib
from reportlab import platypus
from reportlab.lib.pagesizes import A4
from reportlab.lib.styles import ParagraphStyle
from reportlab.pdfbase import pdfmetrics
from reportlab.pdfbase.ttfonts import TTFont

from fragvision.documents.contents import Picture, Report, Table, shown

MARGIN, GUTTER, LONG_ROWS, WIDE_LETTERS = 46, 20, 24, 42
WIDTH = A4[0] - 2 * MARGIN - 12
HALF = (WIDTH - GUTTER) / 2
INK, MUTED, RULE, PANEL = "#1c2430", "#5d6878", "#dde3ea", "#f2f5f9"
FLUSH = [(f"{side}PADDING", (0, 0), (-1, -1), 0) for side in ("LEFT", "RIGHT")]
FLUSH += [("VALIGN", (0, 0), (-1, -1), "TOP")]  # type: ignore[list-item]

for _name in ("DejaVuSans", "DejaVuSans-Bold"):  # Matplotlib's own, which the plots are set in
    pdfmetrics.registerFont(
        TTFont(_name, Path(matplotlib.get_data_path(), f"fonts/ttf/{_name}.ttf"))
    )


def _text(
    text: str, size: float = 8.5, *, bold: bool = False, colour: str = INK, **style: Any
) -> Any:
    font = "DejaVuSans" + "-Bold" * bold
    own = ParagraphStyle(
        "", fontName=font, fontSize=size, leading=1.35 * size, textColor=colour, **style
    )
    return platypus.Paragraph(escape(text), own)


def _heading(text: str) -> Any:
    return _text(text, 10.5, bold=True, spaceBefore=12, spaceAfter=3, keepWithNext=True)


def _picture(picture: Picture, width: float) -> list[Any]:
    image = platypus.Image(
        io.BytesIO(picture.data), width, 1.2 * HALF if width <= HALF else 300, "proportional"
    )
    return [image, _text(picture.caption, 7.5, colour=MUTED, spaceBefore=2, spaceAfter=8)]


def _table(table: Table, width: float) -> list[Any]:
    rows = [list(map(shown, row)) for row in (table.header, *table.rows)]
    lengths = [min(max(map(len, column)), 34) + 3 for column in zip(*rows, strict=True)]
    cells = [
        [
            _text(text, 7.5, bold=not n, alignment=2 * (c >= table.names))
            for c, text in enumerate(row)
        ]
        for n, row in enumerate(rows)
    ]
    style = [*FLUSH, ("LINEBELOW", (0, 0), (-1, -1), 0.4, RULE)]
    style += [(f"{side}PADDING", (0, 0), (-1, -1), 2) for side in ("TOP", "BOTTOM")]
    widths = [width * length / sum(lengths) for length in lengths]
    return [_heading(table.title), platypus.Table(cells, widths, style=style, repeatRows=1)]


def _is_small(table: Table) -> bool:
    widest = max(sum(len(shown(value)) for value in row) for row in table.rows)
    return len(table.rows) <= LONG_ROWS and widest <= WIDE_LETTERS


def _in_pairs(blocks: list[list[Any]]) -> list[Any]:
    pairs = zip_longest(blocks[::2], blocks[1::2], fillvalue="")
    style = [*FLUSH, ("BOTTOMPADDING", (0, 0), (-1, -1), 10)]
    return [platypus.Table([[a, "", b]], [HALF, GUTTER, HALF], style=style) for a, b in pairs]


def as_pdf(report: Report) -> bytes:
    story = [
        _text(report.title, 19, bold=True),
        _text(report.subtitle, 9.5, colour=MUTED, spaceAfter=10),
    ]
    if report.headline:
        cells = [
            [
                _text(name, 7.5, colour=MUTED),
                _text(value, 11.5, bold=True),
                _text(remark, 7, colour=MUTED),
            ]
            for name, value, remark in report.headline
        ]
        style = [
            ("BACKGROUND", (0, 0), (-1, -1), PANEL),
            ("INNERGRID", (0, 0), (-1, -1), 4, "white"),
        ]
        style += [(f"{side}PADDING", (0, 0), (-1, -1), 7) for side in ("TOP", "BOTTOM")]
        story.append(platypus.Table([cells], WIDTH / len(cells), style=style, spaceAfter=8))
    story += [platypus.KeepTogether(_picture(plot, WIDTH)) for plot in report.plots]
    story += _in_pairs([_table(own, HALF) for own in report.tables if _is_small(own)])
    story += [part for own in report.tables if not _is_small(own) for part in _table(own, WIDTH)]
    if len(report.photos) == 1:
        story.append(
            platypus.KeepTogether([_heading("Picture"), *_picture(report.photos[0], WIDTH)])
        )
    elif report.photos:
        story += [_heading("Pictures"), *_in_pairs([_picture(own, HALF) for own in report.photos])]
    story += [_heading("Method"), *(_text(note, spaceAfter=4) for note in report.notes)]

    def footer(canvas: Any, document: Any) -> None:
        canvas.setFont("DejaVuSans", 7)
        canvas.setFillColor(MUTED)
        canvas.drawString(MARGIN + 6, MARGIN / 2, report.footer)
        canvas.drawRightString(A4[0] - MARGIN - 6, MARGIN / 2, str(document.page))

    margins = {f"{side}Margin": MARGIN for side in ("left", "right", "top", "bottom")}
    document = platypus.SimpleDocTemplate(
        file := io.BytesIO(), pagesize=A4, title=report.title, **margins
    )
    document.build(story, footer, footer)
    return file.getvalue()
