"""This module inspects the objects that a PDF page is drawn from, through PDFium's C interface, for `page.py`.

It finds the images and the filled shapes, and the text objects that leave no mark: white, transparent or tiny ones.
"""

import ctypes
import math
from collections.abc import Iterator
from typing import Any

from pypdfium2 import PdfMatrix, raw

from semeval_c.documents.appearance import TINY_POINTS, Appearance

# In points. As the file has it, a box is (left, bottom, right, top) from the bottom left corner of the page.
# Made upright, it is (left, top, right, bottom) from the top left.
Box = tuple[float, float, float, float]
# A pointer to one of PDFium's page objects: a run of text, an image, a path or a form.
PageObject = Any
# An object, its type, and the matrix that takes it out of the forms that it is in.
PlacedObject = tuple[PageObject, int, PdfMatrix]

# This ends a chain of forms (reusable drawings) inside each other.
_MAX_FORM_DEPTH = 15


def walk_objects(parent: Any, matrix: PdfMatrix, depth: int = 0) -> Iterator[PlacedObject]:
    """Yield each object of a page, with those inside its forms."""
    count_objects = raw.FPDFFormObj_CountObjects if depth else raw.FPDFPage_CountObjects
    get_object = raw.FPDFFormObj_GetObject if depth else raw.FPDFPage_GetObject
    for index in range(count_objects(parent)):
        child = get_object(parent, index)
        object_type = raw.FPDFPageObj_GetType(child)
        if object_type != raw.FPDF_PAGEOBJ_FORM:
            yield child, object_type, matrix
        elif depth < _MAX_FORM_DEPTH:
            yield from walk_objects(child, _matrix_of(child).multiply(matrix), depth + 1)


def find_graphics(objects: list[PlacedObject]) -> tuple[list[Box], list[Box], int]:
    """Return the boxes of the images, those of the coloured shapes, and the shapes' number of path segments."""
    images = []
    shapes = []
    n_segments = 0
    for graphic, object_type, matrix in objects:
        if object_type == raw.FPDF_PAGEOBJ_IMAGE:
            images.append(_bounds(graphic, matrix))
        elif object_type == raw.FPDF_PAGEOBJ_SHADING or (object_type == raw.FPDF_PAGEOBJ_PATH and _is_filled(graphic)):
            shapes.append(_bounds(graphic, matrix))
            n_segments += max(raw.FPDFPath_CountSegments(graphic), 0)
    return images, shapes, n_segments


def find_unseen_text(objects: list[PlacedObject], backgrounds: list[Box]) -> set[int | None]:
    """Return the addresses of the text objects that cannot be seen, given the boxes of the images and shapes."""
    texts = [(text, matrix) for text, object_type, matrix in objects if object_type == raw.FPDF_PAGEOBJ_TEXT]
    tiny = []
    unseen = []
    for text, matrix in texts:
        if _font_points(text, matrix) <= TINY_POINTS:
            tiny.append(text)
        elif _has_no_ink(text):
            # White shows on a shape. OCR lays its text over a scan without ink, for words that can be seen.
            box = _bounds(text, matrix)
            if not any(has_centre_in(box, background) for background in backgrounds):
                unseen.append(text)
    # A bitmap font has its scale in its glyphs, so that all of its text seems tiny.
    if len(tiny) < 0.9 * len(texts):
        unseen += tiny
    return set(map(address, unseen))


def address(page_object: PageObject) -> int | None:
    return ctypes.cast(page_object, ctypes.c_void_p).value


def _matrix_of(page_object: PageObject) -> PdfMatrix:
    matrix = raw.FS_MATRIX()
    raw.FPDFPageObj_GetMatrix(page_object, matrix)
    return PdfMatrix.from_raw(matrix)


def _bounds(page_object: PageObject, matrix: PdfMatrix) -> Box:
    sides = [ctypes.c_float() for _ in range(4)]
    raw.FPDFPageObj_GetBounds(page_object, *sides)
    return matrix.on_rect(*(side.value for side in sides))


def _font_points(text: PageObject, matrix: PdfMatrix) -> float:
    """Return the size at which a text object is drawn, after all scaling."""
    size = ctypes.c_float()
    raw.FPDFTextObj_GetFontSize(text, size)
    placed = _matrix_of(text).multiply(matrix)
    return abs(size.value) * math.hypot(placed.c, placed.d)


def _has_blank_fill(page_object: PageObject) -> bool:
    """Whether an object's fill is white or fully transparent."""
    red, green, blue, alpha = (ctypes.c_uint() for _ in range(4))
    if not raw.FPDFPageObj_GetFillColor(page_object, red, green, blue, alpha):
        return False
    return alpha.value == 0 or Appearance(ink=(red.value, green.value, blue.value)).is_faint


def _has_no_ink(text: PageObject) -> bool:
    """Whether a text object leaves no mark on white paper."""
    mode = raw.FPDFTextObj_GetTextRenderMode(text)
    return mode == raw.FPDF_TEXTRENDERMODE_INVISIBLE or (mode == raw.FPDF_TEXTRENDERMODE_FILL and _has_blank_fill(text))


def _is_filled(path: PageObject) -> bool:
    fill_mode = ctypes.c_int()
    raw.FPDFPath_GetDrawMode(path, fill_mode, ctypes.c_int())
    return bool(fill_mode.value) and not _has_blank_fill(path)


def area(box: Box) -> float:
    return (box[2] - box[0]) * (box[3] - box[1])


def has_centre_in(box: Box, outer: Box) -> bool:
    return outer[0] <= (box[0] + box[2]) / 2 <= outer[2] and outer[1] <= (box[1] + box[3]) / 2 <= outer[3]
