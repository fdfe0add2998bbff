"""This module finds what a person sees on one page of a PDF: its words with their positions, and its pictures.

It is the first step of the PDF reader. The page is turned so that most of its text is upright. Text that is white on
white, transparent, tiny or off the page is dropped, and so are watermarks and stamps.
"""

import math
import re
import sys
from collections import defaultdict
from typing import NamedTuple

import pypdfium2
from pypdfium2 import PdfMatrix, raw

from semeval_c.documents.pdf.lines import Word
from semeval_c.documents.pdf.objects import (
    Box,
    address,
    area,
    find_graphics,
    find_unseen_text,
    has_centre_in,
    walk_objects,
)
from semeval_c.documents.plain import join_surrogates
from semeval_c.text.language import is_english
from semeval_c.text.prose.blocks import reads_as_sentence

# PDFium gives a hyphen at a line's end as one of these, and no line break after it.
_HYPHENS = "\x02\ufffe"
_HYPHEN_SPELLING = dict.fromkeys(map(ord, _HYPHENS), "-")
# Python takes some control codes for spaces, which old fonts use for ligatures.
_WORD = re.compile(rf"(?:[^\s{_HYPHENS}]|[\x1c-\x1f])+[{_HYPHENS}]?|[{_HYPHENS}]")
# Fewer words than this are a head, a stamp or a label, and not what a page or a picture is there for.
_MIN_BODY_WORDS = 20
# A page with more path segments than this, and no text, has had its letters turned into outlines.
_MIN_OUTLINE_SEGMENTS = 2000
# A scan is crooked by a few degrees, and a watermark by 30 or more.
_MAX_SKEW_DEGREES = 10


class _Reading(NamedTuple):
    """What is read from a page that is held one way up."""

    words: list[Word]
    # The words that are not upright, by the quarter turns that would make them so. Slanted ones are under None.
    askew_words: dict[int | None, list[Word]]
    unseen_words: int
    is_garbled: bool


class Page:
    """The visible content of one page."""

    def __init__(self, pdf_page: pypdfium2.PdfPage) -> None:
        self._pdf_page = pdf_page
        self._box: Box = pdf_page.get_bbox()
        # Clockwise, of the page as it is now held.
        self._quarter_turns = pdf_page.get_rotation() // 90
        objects = list(walk_objects(pdf_page, PdfMatrix()))
        self._images, shapes, n_segments = find_graphics(objects)
        self._unseen_addresses = find_unseen_text(objects, [*self._images, *shapes])

        self.is_blank = not objects
        # Whether its font gives codes that are not letters.
        self.is_garbled = False
        self.unseen_words = 0
        # Words that run at an angle or sideways, and so have no place among the lines.
        self.slanted_text = ""
        self.words = self._read_all_directions()

        # In square points. An image with text on it is a background, or a scan that OCR has read, and is not counted.
        self.picture_areas = [area(image) for image in self._images if not self._has_text_on(image)]
        has_body = len(self.words) >= _MIN_BODY_WORDS
        if not has_body and n_segments > _MIN_OUTLINE_SEGMENTS:
            self.picture_areas.append(area(self._box) / 2)
        self.is_picture = not has_body and sum(self.picture_areas) > area(self._box) / 10

    @property
    def height(self) -> float:
        """The height of the upright page, in points."""
        return self.to_upright(self._box)[3]

    def to_upright(self, box: Box) -> Box:
        """Convert a box from the file's coordinates to those of the page as it is now held."""
        page_left, page_bottom, page_right, page_top = self._box
        width, height = page_right - page_left, page_top - page_bottom
        left, right = box[0] - page_left, box[2] - page_left
        top, bottom = page_top - box[3], page_top - box[1]
        for _ in range(self._quarter_turns):
            left, top, right, bottom = height - bottom, left, height - top, right
            width, height = height, width
        return left, top, right, bottom

    def _has_text_on(self, image: Box) -> bool:
        upright = self.to_upright(image)
        word_boxes = ((word.left, word.bottom, word.right, word.bottom) for word in self.words)
        return sum(has_centre_in(box, upright) for box in word_boxes) >= _MIN_BODY_WORDS

    def _read_all_directions(self) -> list[Word]:
        """Return the words of the commonest direction, and then any passage that runs another way, as a table may.

        The few words of any other direction go into `slanted_text`, unless they are a stamp.
        """
        first = self._read_held_at(self._quarter_turns)
        readings = {self._quarter_turns: first}
        for turns in first.askew_words:
            if turns is not None:
                readings[turns] = self._read_held_at(turns)
        self._quarter_turns = max(readings, key=lambda turns: len(readings[turns].words))
        main = readings[self._quarter_turns]
        self.unseen_words = main.unseen_words
        self.is_garbled = main.is_garbled

        words = list(main.words)
        loose_words = main.askew_words.get(None, [])
        if not _is_passage(loose_words):
            loose_words = []
        for turns, reading in readings.items():
            if reading is main:
                continue
            if len(reading.words) >= _MIN_BODY_WORDS:
                words += reading.words
                self.is_garbled = self.is_garbled or reading.is_garbled
            elif _is_passage(reading.words) or _is_between_margins(main.askew_words.get(turns, []), main.words):
                loose_words += reading.words
        self.slanted_text = " ".join(word.text for word in loose_words)
        return words

    def _read_held_at(self, quarter_turns: int) -> _Reading:
        """Turn the page, and read it. PDFium orders and separates only the upright words properly."""
        self._quarter_turns = quarter_turns
        self._pdf_page.set_rotation(90 * quarter_turns)
        text_page = self._pdf_page.get_textpage()
        visible_chars, unseen_chars = self._read_chars(text_page)
        unseen_words = len(unseen_chars.split())
        words: list[Word] = []
        askew_words = defaultdict[int | None, list[Word]](list)
        n_unmapped = 0
        previous_end = 0
        matrix = raw.FS_MATRIX()
        _, _, page_width, page_height = self.to_upright(self._box)
        for match in _WORD.finditer(visible_chars):
            follows_unseen = bool(unseen_chars[previous_end : match.start()].strip())
            previous_end = match.end()
            raw.FPDFText_GetMatrix(text_page.raw, match.start(), matrix)
            degrees = math.degrees(math.atan2(matrix.b, matrix.a))
            turns = round(degrees / 90)
            is_slanted = abs(degrees - 90 * turns) > _MAX_SKEW_DEGREES
            word = self._place_word(text_page, match)
            if is_slanted or turns % 4 != self._quarter_turns:
                askew_words[None if is_slanted else turns % 4].append(word)
                continue
            if word.right < 0 or word.left > page_width or not 0 < word.bottom < page_height + word.height:
                unseen_words += 1
                continue
            if self._quarter_turns and words and _touches(words[-1], word):
                # In sideways text, PDFium breaks a word wherever its letters are drawn apart, as for kerning.
                words[-1] = words[-1]._replace(text=words[-1].text + word.text, right=word.right)
                continue
            if follows_unseen and words and words[-1].right < word.left:
                # The room that unseen text takes must not pass for the gap between two cells.
                words[-1] = words[-1]._replace(right=word.left)
            if words and match[0] in _HYPHENS and raw.FPDFText_IsGenerated(text_page.raw, match.start() - 1):
                # PDFium took the stretch before a justified line's last hyphen for a space.
                words[-1] = words[-1]._replace(text=f"{words[-1].text}-", right=word.right)
            else:
                words.append(word)
            if raw.FPDFText_HasUnicodeMapError(text_page.raw, match.start()) == 1:
                n_unmapped += 1
        # The codes of a font that has no table are often ASCII all the same.
        is_garbled = 2 * n_unmapped > len(words) and not is_english(" ".join(word.text for word in words))
        return _Reading(words, askew_words, unseen_words, is_garbled)

    def _place_word(self, text_page: pypdfium2.PdfTextPage, match: re.Match[str]) -> Word:
        """Return a word with its position, from the boxes of its first and last characters."""
        # A loose box is as high as the font, whatever the letter.
        left, top, _, bottom = self.to_upright(text_page.get_charbox(match.start(), loose=True))
        _, last_top, right, last_bottom = self.to_upright(text_page.get_charbox(match.end() - 1, loose=True))
        if bottom - top > 2 * (last_bottom - last_top) and match[0].isalpha():  # It opens with a drop cap.
            top, bottom = last_top, last_bottom
        return Word(_spell(match[0]), left, right, bottom, max(bottom - top, 1.0))

    def _read_chars(self, text_page: pypdfium2.PdfTextPage) -> tuple[str, str]:
        """Return the characters that can be seen and those that cannot, each with spaces in place of the others."""
        codes = (raw.FPDFText_GetUnicode(text_page.raw, index) for index in range(text_page.count_chars()))
        visible = [chr(code) if 0 < code <= sys.maxunicode else "\ufffd" for code in codes]
        unseen = [" "] * len(visible)
        if self._unseen_addresses:
            for index, char in enumerate(visible):
                if address(raw.FPDFText_GetTextObject(text_page.raw, index)) in self._unseen_addresses:
                    unseen[index] = char
                    visible[index] = " "
        return "".join(visible), "".join(unseen)


def _is_passage(words: list[Word]) -> bool:
    """Whether words are too many for a watermark or a stamp, or make a sentence. A watermark may be repeated."""
    different_words = list(dict.fromkeys(word.text for word in words))
    return len(different_words) >= _MIN_BODY_WORDS or reads_as_sentence(" ".join(different_words))


def _is_between_margins(sideways: list[Word], body: list[Word]) -> bool:
    """Whether sideways words stand within the body's width, as a table's heads do and a stamp does not."""
    body_left = min((word.left for word in body), default=0)
    body_right = max((word.right for word in body), default=0)
    return any(body_left <= word.right and word.left <= body_right for word in sideways)


def _touches(previous: Word, word: Word) -> bool:
    """Whether a word starts on the same baseline where another ends. A space is about a quarter of the height."""
    tolerance = 0.1 * word.height
    return abs(word.left - previous.right) < tolerance and abs(word.bottom - previous.bottom) < tolerance


def _spell(chars: str) -> str:
    return join_surrogates(chars.translate(_HYPHEN_SPELLING))
