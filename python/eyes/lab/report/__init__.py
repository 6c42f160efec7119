"""One self-contained page on a capture."""

from importlib.resources import files

import eyes
from eyes.errors import EyesError
from eyes.io.files import PathLike, as_path, check_file, replacing
from eyes.lab.analysis import Analysis
from eyes.lab.report import sections
from eyes.lab.report.markup import Html, tag

_POLICY = "default-src 'none'; img-src data:; style-src 'unsafe-inline'"  # the page can fetch and run nothing


def report_html(analysis: Analysis, *, images: bool = False) -> str:
    """The page. It holds pictures of the eyes only with `images`."""
    if not isinstance(analysis, Analysis):
        raise EyesError(f"a report is made from Analysis(capture), not from {type(analysis).__name__}")
    parts: list[Html] = []

    def draw() -> None:
        if not analysis.problem:
            parts.extend([sections.gaze(analysis), sections.slip(analysis), sections.calibration(analysis)])
        parts.extend([sections.losses(analysis), sections.pupils(analysis)])

    if analysis.clicks and not analysis.problem:
        analysis.score_during(draw)
        parts[:0] = [sections.methods(analysis), sections.quality(analysis)]
    else:
        draw()
    if images:
        parts.append(sections.pictures(analysis))
    privacy = "It holds pictures of eyes, which can identify a person." if images else "It holds no pictures of eyes."
    head = tag(
        "head",
        Html('<meta charset="utf-8"><meta name="viewport" content="width=device-width, initial-scale=1">'),
        Html(f'<meta http-equiv="Content-Security-Policy" content="{_POLICY}">'),
        tag("title", f"{analysis.capture.name}: gaze report"),
        tag("style", Html(files(__name__).joinpath("style.css").read_text("utf-8"))),
    )
    footer = tag("footer", f"Made by eyes {eyes.__version__}. {privacy}")
    body = tag("body", tag("main", sections.heading(analysis), *parts, footer))
    return f'<!doctype html>\n<html lang="en">{head}{body}</html>\n'


def write_report(analysis: Analysis, path: PathLike, *, images: bool = False, overwrite: bool = False) -> None:
    """Writes the page as an owner-only file."""
    check_file(path := as_path(path), overwrite)
    page = report_html(analysis, images=images)
    with replacing(path) as scratch:
        scratch.write_text(page, "utf-8", "replace")
