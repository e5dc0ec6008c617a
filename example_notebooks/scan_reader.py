"""Draws invoices, and stands in for a model that reads them, so that scans.ipynb needs no key."""

import io
import json

from PIL import Image, ImageChops, ImageDraw, ImageFont, ImageStat

FONT = ImageFont.load_default(32)
FIELDS = {"number": (200, 120), "total": (200, 190)}
WIDTH, HEIGHT, LENGTH = 22, 40, 7


def glyph(character):
    image = Image.new("L", (WIDTH, HEIGHT), "white")
    ImageDraw.Draw(image).text((1, 0), character, font=FONT)
    return image


def draw(invoice):
    page = Image.new("L", (420, 280), "white")
    pen = ImageDraw.Draw(page)
    pen.text((30, 30), "Invoice", font=FONT)
    pen.line((30, 85, 390, 85), width=2)
    for name, (x, y) in FIELDS.items():
        pen.text((30, y), name.title(), font=FONT)
        for place, character in enumerate(invoice[name]):
            page.paste(glyph(character), (x + place * WIDTH, y))
    return page


def run(request):
    """A provider. It gets the image's bytes, and takes each character for the one that it looks most like."""
    page = Image.open(io.BytesIO(request.files[0].data)).convert("L")
    glyphs = {character: glyph(character) for character in " .0123456789"}

    def character_at(x, y):
        seen = page.crop((x, y, x + WIDTH, y + HEIGHT))
        return min(glyphs, key=lambda each: ImageStat.Stat(ImageChops.difference(seen, glyphs[each])).sum)

    read = {
        name: "".join(character_at(x + place * WIDTH, y) for place in range(LENGTH)).strip()
        for name, (x, y) in FIELDS.items()
    }
    return {"content": json.dumps(read), "cost": 0}
