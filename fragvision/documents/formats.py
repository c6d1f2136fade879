"""A report as a file."""

import base64
import io
import re
from pathlib import Path

import jinja2
import xlsxwriter

from fragvision.documents.contents import Report, Table, shown
from fragvision.report.tables import csv_text
from fragvision.settings import ReportFormat

MEDIA = {
    ReportFormat.HTML: "text/html",
    ReportFormat.PDF: "application/pdf",
    ReportFormat.XLSX: "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet",
    ReportFormat.CSV: "text/csv",
}


def _tables(report: Report) -> list[Table]:
    return [*report.tables, *filter(None, [report.curve])]


def _html(report: Report) -> bytes:
    pages = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).parent), autoescape=True
    )
    pages.filters |= {"shown": shown, "base64": lambda data: base64.b64encode(data).decode()}
    return pages.get_template("report.html").render(report=report).encode(errors="replace")


def _pdf(report: Report) -> bytes:
    from fragvision.documents.pdf import as_pdf

    return as_pdf(report)


def _workbook(report: Report) -> bytes:
    options = {"in_memory": True, "strings_to_formulas": False, "strings_to_urls": False}
    with xlsxwriter.Workbook(file := io.BytesIO(), options) as book:
        bold = book.add_format({"bold": True})
        about = book.add_worksheet("About")
        about.write_column(0, 0, [report.title, report.subtitle, *report.notes, report.footer])
        for table in _tables(report):
            sheet = book.add_worksheet(table.title)
            sheet.write_row(0, 0, table.header, bold)
            for n, row in enumerate(table.rows, 1):
                sheet.write_row(n, 0, [None if value != value else value for value in row])
            sheet.autofit()
    return file.getvalue()


def _csv(report: Report) -> bytes:
    """Each table under its title, with an empty line between them."""
    rows = [
        row for table in _tables(report) for row in ([], [table.title], table.header, *table.rows)
    ]
    return csv_text([report.title, report.subtitle], rows).encode("utf-8-sig", "replace")


def rendered(report: Report, kind: ReportFormat) -> bytes:
    return {"html": _html, "pdf": _pdf, "xlsx": _workbook, "csv": _csv}[kind](report)


def file_name(report: Report, kind: ReportFormat) -> str:
    return re.sub(r"[^A-Za-z0-9]+", "-", report.title).strip("-")[:80] + f"-report.{kind}"
