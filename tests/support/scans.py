"""Images and PDFs drawn for a test, and those that a model server was sent."""

import base64
import io
import json
import re

from PIL import Image


def drawn(shade=0, kind="PNG", size=(64, 48), pages=1):
    """The bytes of an image or a PDF. Each shade gives other bytes."""
    image, saved = Image.new("L", size, shade), io.BytesIO()
    more = [Image.new("L", size, (shade + page) % 256) for page in range(1, pages)]
    image.save(saved, kind, **({"save_all": True, "append_images": more} if more else {}))
    return saved.getvalue()


def files_in(request):
    """The bytes of each file in a request, by whichever API it came."""
    found = re.findall(r'(?:;base64,|"data": ")([\w+/=]+)', json.dumps(request.body))
    return [base64.b64decode(each) for each in found]
