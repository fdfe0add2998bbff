"""What a reader sees on one page of a PDF, held so that its text is upright: words, and pictures."""

import ctypes
import math
import re
import sys
from collections import Counter
from collections.abc import Iterator
from typing import Any

import pypdfium2
from pypdfium2 import PdfMatrix, raw

from semeval_c.documents.flow import TINY, Look
from semeval_c.documents.lines import Word
from semeval_c.text.verdict import is_english

# Left, bottom, right and top as the file has them; or, when upright, left, top, right and foot from the top left.
Box = tuple[float, float, float, float]

# PDFium gives a hyphen at a line's end as one of these, and no line break after it.
_HYPHENS = "\x02\ufffe"
# Python takes some control codes for spaces, which old fonts use for ligatures.
_WORD = re.compile(rf"(?:[^\s{_HYPHENS}]|[\x1c-\x1f])+[{_HYPHENS}]?|[{_HYPHENS}]")
_SPELLING = dict.fromkeys(map(ord, _HYPHENS), "-")
# Fewer words than this are a head, a stamp or a label, and not what a page or a picture is there for.
_BODY_WORDS = 20
# Letters that were turned into shapes take a path each, or one for a line.
_OUTLINE_SEGMENTS = 2000
_SKEW_DEGREES = 10
_FORM_DEPTH = 15


def _address(pointer: Any) -> int | None:
    return ctypes.cast(pointer, ctypes.c_void_p).value


def _objects(parent: Any, matrix: PdfMatrix, depth: int = 0) -> Iterator[tuple[Any, int, PdfMatrix]]:
    """Each with its type, and the matrix that takes it out of the forms that it is in."""
    count, get = raw.FPDFPage_CountObjects, raw.FPDFPage_GetObject
    if depth:
        count, get = raw.FPDFFormObj_CountObjects, raw.FPDFFormObj_GetObject
    for each in (get(parent, index) for index in range(count(parent))):
        if (kind := raw.FPDFPageObj_GetType(each)) != raw.FPDF_PAGEOBJ_FORM:
            yield each, kind, matrix
        elif depth < _FORM_DEPTH:
            yield from _objects(each, _matrix(each).multiply(matrix), depth + 1)


def _matrix(each: Any) -> PdfMatrix:
    raw.FPDFPageObj_GetMatrix(each, matrix := raw.FS_MATRIX())
    return PdfMatrix.from_raw(matrix)


def _bounds(each: Any, matrix: PdfMatrix) -> Box:
    raw.FPDFPageObj_GetBounds(each, *(sides := [ctypes.c_float() for _ in range(4)]))
    return matrix.on_rect(*(side.value for side in sides))


def _is_white(each: Any) -> bool:
    parts = [ctypes.c_uint() for _ in range(4)]
    return raw.FPDFPageObj_GetFillColor(each, *parts) and Look(tuple(part.value for part in parts[:3])).is_faint


def _is_filled(path: Any) -> bool:
    raw.FPDFPath_GetDrawMode(path, fill := ctypes.c_int(), ctypes.c_int())
    return bool(fill.value) and not _is_white(path)


def _is_within(box: Box, outer: Box) -> bool:
    return outer[0] <= (box[0] + box[2]) / 2 <= outer[2] and outer[1] <= (box[1] + box[3]) / 2 <= outer[3]


class Page:
    def __init__(self, page: pypdfium2.PdfPage) -> None:
        self._page, self._box, self._turns = page, page.get_bbox(), page.get_rotation() // 90
        self._images, self._shapes, self._segments = list[Box](), list[Box](), 0
        objects = list(_objects(page, PdfMatrix()))
        self.is_blank, self.is_garbled, self.unseen_words = not objects, False, 0
        self._unseen = self._look_at(objects)
        self.words = self._all_words()
        # A picture with text on it is a background, or a scan that OCR has read.
        boxes = [(word.left, word.foot, word.right, word.foot) for word in self.words]
        images = [self.upright(image) for image in self._images]
        bare = [image for image in images if sum(_is_within(box, image) for box in boxes) < _BODY_WORDS]
        self.pictures = [(right - left) * (foot - top) for left, top, right, foot in bare]
        whole = (self._box[2] - self._box[0]) * (self._box[3] - self._box[1])
        if len(self.words) < _BODY_WORDS and self._segments > _OUTLINE_SEGMENTS:
            self.pictures.append(whole / 2)
        self.is_picture = len(self.words) < _BODY_WORDS and sum(self.pictures) > whole / 10

    @property
    def height(self) -> float:
        return self.upright(self._box)[3]

    def upright(self, box: Box) -> Box:
        left, bottom, right, top = self._box
        x0, y0, x1, y1, width, height = (
            box[0] - left,
            top - box[3],
            box[2] - left,
            top - box[1],
            right - left,
            top - bottom,
        )
        for _ in range(self._turns):
            x0, y0, x1, y1, width, height = height - y1, x0, height - y0, x1, height, width
        return x0, y0, x1, y1

    def _look_at(self, objects: list[tuple[Any, int, PdfMatrix]]) -> set[int | None]:
        """Notes the pictures, and gives the text that is tiny, or is white on white."""
        white, tiny, texts, size = [], [], 0, ctypes.c_float()
        for each, kind, matrix in objects:
            if kind == raw.FPDF_PAGEOBJ_TEXT:
                texts += 1
                raw.FPDFTextObj_GetFontSize(each, size)
                placed = _matrix(each).multiply(matrix)
                if abs(size.value) * math.hypot(placed.c, placed.d) <= TINY:
                    tiny.append(each)
                elif _is_white(each) and raw.FPDFTextObj_GetTextRenderMode(each) == raw.FPDF_TEXTRENDERMODE_FILL:
                    white.append((each, _bounds(each, matrix)))
            elif kind == raw.FPDF_PAGEOBJ_IMAGE:
                self._images.append(_bounds(each, matrix))
            elif kind != raw.FPDF_PAGEOBJ_PATH or _is_filled(each):
                self._shapes.append(_bounds(each, matrix))
                self._segments += max(raw.FPDFPath_CountSegments(each), 0)
        behind = [*self._images, *self._shapes]
        unseen = [each for each, box in white if not any(_is_within(box, shape) for shape in behind)]
        # A bitmap font has its scale in its glyphs, so that all of its text seems tiny.
        return set(map(_address, unseen + tiny * (len(tiny) < 0.9 * texts)))

    def _all_words(self) -> list[Word]:
        """Text that runs another way, as a wide table may, comes after that which runs the commonest."""
        words, counts = self._words()
        ways = [turns for place, (turns, count) in enumerate(counts.most_common()) if not place or count >= _BODY_WORDS]
        found = {self._turns: words}
        for turns in ways:
            if turns not in found:
                self._turns = turns
                self._page.set_rotation(90 * turns)  # PDFium orders and parts the words as the page is held.
                found[turns], _ = self._words()
        self._turns = ways[0] if ways else self._turns
        return [word for turns in ways for word in found[turns]]

    def _words(self) -> tuple[list[Word], Counter[int]]:
        """Those that are upright now, and how many are so after each number of quarter turns."""
        text, matrix, words, counts = self._page.get_textpage(), raw.FS_MATRIX(), list[Word](), Counter[int]()
        (chars, unseen), unmapped, last = self._chars(text), 0, 0
        self.unseen_words = len(unseen.split())
        for match in _WORD.finditer(chars):
            after_unseen = bool(unseen[last : match.start()].strip())
            first, last = match.start(), match.end() - 1
            raw.FPDFText_GetMatrix(text.raw, first, matrix)
            degrees = math.degrees(math.atan2(matrix.b, matrix.a))
            if abs(degrees - 90 * (turns := round(degrees / 90))) > _SKEW_DEGREES:  # A watermark.
                continue
            counts[turns % 4] += 1
            if turns % 4 != self._turns:
                continue
            # A loose box is as high as the font, whatever the letter.
            left, top, _, foot = self.upright(text.get_charbox(first, loose=True))
            _, last_top, right, last_foot = self.upright(text.get_charbox(last, loose=True))
            if foot - top > 2 * (last_foot - last_top) and match[0].isalpha():  # It opens with a drop cap.
                top, foot = last_top, last_foot
            if after_unseen and words and words[-1].right < left:  # The room that it takes is no gap between cells.
                words[-1] = words[-1]._replace(right=left)
            # Characters beyond the first plane come as two halves.
            spelled = match[0].translate(_SPELLING).encode("utf-16", "surrogatepass").decode("utf-16", "replace")
            # PDFium may take the stretch before a justified line's last hyphen for a space, and marks it as its own.
            if words and match[0] in _HYPHENS and raw.FPDFText_IsGenerated(text.raw, first - 1):
                words[-1] = words[-1]._replace(text=f"{words[-1].text}-", right=right)
            else:
                words.append(Word(spelled, left, right, foot, max(foot - top, 1.0)))
            unmapped += raw.FPDFText_HasUnicodeMapError(text.raw, first) == 1
        if 2 * unmapped > len(words):  # The codes of a font that has no table are often ASCII all the same.
            self.is_garbled = not is_english(" ".join(word.text for word in words))
        return words, counts

    def _chars(self, text: pypdfium2.PdfTextPage) -> tuple[str, str]:
        """Those that can be seen and those that cannot, each with spaces for the others."""
        codes = (raw.FPDFText_GetUnicode(text.raw, index) for index in range(text.count_chars()))
        chars = [chr(code) if 0 < code <= sys.maxunicode else "\ufffd" for code in codes]
        unseen = [" "] * len(chars)
        for index in range(len(chars) * bool(self._unseen)):
            if _address(raw.FPDFText_GetTextObject(text.raw, index)) in self._unseen:
                unseen[index], chars[index] = chars[index], " "
        return "".join(chars), "".join(unseen)
