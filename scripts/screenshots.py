"""Pictures of the widget in real JupyterLab, on made-up data.

python -m scripts.screenshots           writes those of docs/images
python -m scripts.screenshots FOLDER    writes every view, in both themes and in a narrow pane
"""

import json
import sys
import tempfile
from pathlib import Path

from tests.support.lab import Lab, Tab, chromium
from tests.support.model_server import Answer, ModelServer

DOCS = {
    "review-light": "review",
    "differences-light": "differences",
    "compare-dark": "compare",
    "scan-light": "scan",
}

INVOICES = """
%load_ext vibenb
import random
from vibenb import Suite

VENDORS = ["Acme Tools", "Brightline Print", "Corvus Freight", "Delta Catering", "Elm Street Labs", "Fjord Paper"]
GOODS = [("A-114", "Hex bolts"), ("P-220", "Copy paper"), ("T-031", "Toner"), ("F-900", "Freight"), ("C-417", "Cable")]

def invoice(n):
    rng = random.Random(n)
    lines = [{"sku": sku, "item": item, "qty": rng.randint(1, 9), "price": rng.randint(900, 9000) / 100}
             for sku, item in rng.sample(GOODS, 3)]
    return {"number": f"INV-{2041 + n}", "vendor": VENDORS[n % 6], "date": f"2026-03-{n % 28 + 1:02}",
            "currency": "$", "terms": "Payment is due within 30 days of the invoice date.",
            "lines": lines, "total": round(sum(line["qty"] * line["price"] for line in lines), 2)}

def text(n):
    it = invoice(n)
    lines = "; ".join(f"{line['qty']} x {line['item']} at ${line['price']}" for line in it["lines"])
    return f"{it['vendor']}, invoice {it['number']} of {it['date']}. {lines}. Total ${it['total']}, net 30."

cases = [{"id": f"{VENDORS[n % 6].split()[0].lower()}-{2041 + n}", "input": text(n), "variables": {},
          "tags": ["scan" if n % 3 == 0 else "email"]} for n in range(48)]
number = lambda ctx: int(ctx.case_id[-4:]) - 2041
Suite("invoices", function=lambda ctx: invoice(number(ctx)), cases=cases[:45]).run().bless()

def extract(ctx):
    n = number(ctx)
    it = invoice(n)
    ctx.report_cost(0.0004)
    if n == 31:
        raise ValueError("no total on page 2")
    if n % 4 == 0:
        it["currency"] = "USD"
    if n % 12 == 0:
        it["terms"] = "Payment is due within 30 days of delivery."
    if n % 8 == 0:
        it["lines"][1]["tax"] = round(it["lines"][1]["price"] * 0.2, 2)
    if n in (0, 18):
        it["total"] = round(it["total"] + 0.02, 2)
    return it

questions = [{"id": name, "input": question} for name, question in QUESTIONS.items()]
"""
QUESTIONS = {
    "late-refund": "It has been five weeks. Can I still send the boots back?",
    "gift-card": "I paid with a gift card. Where does the refund go?",
    "no-receipt": "I lost the receipt for my jacket.",
    "damaged": "The lamp arrived with a cracked base.",
    "exchange": "Can I swap this for a larger size?",
    **{f"order-{n}": f"Where is order {n}? It has not come." for n in range(7301, 7320)},
}
ANSWERS = {
    "terse": "Sorry, returns are not possible after 30 days. Please contact support.",
    "policy": "Sorry, refunds are not possible after 30 days, but you can still return them for store credit.",
}
SUPPORT = """
%%vibecheck support --runs 3
model: demo
prices: {demo: {input: 1, output: 5}}
prompt: "You answer for a shop. Style: {{style}}."
variables: {style: terse}
cases_from: questions
expect:
  - {type: llm_judge, criteria: Offers the customer a next step that the policy allows}
  - {type: max_length, value: 300}
"""
COMPARE = """
variants = {style: {"style": style} for style in ("terse", "policy")}
Suite("support", model="demo", prices={"demo": {"input": 1, "output": 5}}, prompt="Style: {{style}}.",
      variables={"style": ""}, cases=questions, expect=[{"type": "contains", "value": "store credit"}],
).run(variants=variants, runs=3)
"""
NOISY = """
def receipt(ctx):
    return {"shop": "Corner Books", "total": random.choice([18.4, 18.4, 18.39]), "id": random.random()}
random.seed(3)
noisy = Suite("receipts", function=receipt, cases=[{"id": "corner-books", "input": "scan-0042.png"}], runs=4)
noisy.run().bless("corner-books", 1)
noisy.run()
"""
SCANS = """
from pathlib import Path
from PIL import Image, ImageDraw, ImageFont

def sheet(*lines):
    image = Image.new("L", (1240, 1754), 247)
    for row, cells in enumerate(lines):
        for text, x, anchor in zip(cells, (110, 830, 1130), ("la", "ra", "ra")):
            font = ImageFont.load_default(44 if row else 72)
            ImageDraw.Draw(image).text((x, 60 + 84 * row + 50 * bool(row)), str(text), 30, font, anchor)
    return image.rotate(0.6, Image.Resampling.BICUBIC, fillcolor=247)

Path("scans").mkdir()
for n in range(12):
    it = invoice(n)
    goods = [(line["item"], line["qty"], f"${line['price']:.2f}") for line in it["lines"]]
    front = sheet([it["vendor"]], ["Invoice " + it["number"]], [it["date"]], [], ["Item", "Qty", "Price"], *goods, [],
                  ["Total due", "", f"${it['total']:.2f}"])
    front.save(f"scans/inv-{2041 + n}.pdf", save_all=True, append_images=[sheet(["Terms"], [it["terms"]])])

def read(ctx, slip=0):
    it = invoice(int(Path(ctx.input).stem[-4:]) - 2041)
    if it["number"][-1] in "15":
        it["total"] = round(it["total"] + slip, 2)
    return {key: it[key] for key in ("vendor", "number", "date", "total")}

Suite("scans", function=read, cases_file="scans").run().bless()
Suite("scans", function=lambda ctx: read(ctx, slip=60), cases_file="scans").run()
"""


def respond(request):
    if "next step" in json.dumps(request.body):
        passed = "store credit" in json.dumps(request.body)
        reason = "It offers store credit." if passed else "It refuses, though the policy allows store credit."
        return Answer(json.dumps({"pass": passed, "reason": reason}), usage=(310, 24))
    place = list(QUESTIONS.values()).index(request.input)
    good = place % 11 != 9 if "policy" in request.system else place % 5 > 1
    return Answer(
        ANSWERS["policy" if good else "terse"], usage=(220, 18 + 9 * good), delay=0.04 + 0.02 * good
    )


def views(tab):
    """The name and the widget of each view, once it is on the screen."""
    invoices, support, compare, noisy, scans = (tab.cell(index).locator(".vn") for index in range(1, 6))

    def press(widget, name):
        widget.get_by_role("button", name=name, exact=True).first.click()

    press(invoices, "Cases")
    yield "review", invoices
    press(invoices, "Rule")
    yield "rule", invoices
    press(invoices, "Edit")
    yield "edit", invoices
    press(invoices, "Cancel")
    press(invoices, "1 errored")
    press(invoices, "Keys")
    yield "error", invoices
    press(invoices, "3 unreviewed")
    press(invoices, "Codify the change")
    yield "codify", invoices
    press(invoices, "Cancel")
    press(invoices, "All")
    press(invoices, "Differences")
    yield "differences", invoices
    press(support, "Agree")
    yield "judge", support
    yield "compare", compare
    yield "noise", noisy
    scans.locator(".vn-sheet img").wait_for()
    yield "scan", scans


def main(folder=None):
    target = Path(folder or Path(__file__).parent.parent / "docs" / "images")
    looks = [
        ("light", "Light", 1400),
        ("dark", "Dark", 1400),
        *([("narrow", "Light", 800)] if folder else []),
    ]
    with (
        tempfile.TemporaryDirectory() as scratch,
        ModelServer(respond) as model,
        Lab(Path(scratch), env=model.env) as lab,
        chromium() as browser,
        Tab(browser, lab, device_scale_factor=1 if folder else 1.5) as tab,
    ):
        cells = ["%%vibecheck invoices\nfunction: extract\ncases_from: cases", SUPPORT, COMPARE, NOISY, SCANS]
        setup = INVOICES.replace("QUESTIONS", repr(QUESTIONS))
        tab.load().open(lab.project().notebook("demo.ipynb", setup, *cells))
        tab.run_all()
        for look, theme, width in looks:
            tab.theme(theme)
            tab.page.set_viewport_size({"width": width, "height": 1300})
            for view, widget in views(tab):
                name = f"{view}-{look}" if folder else DOCS.get(f"{view}-{look}")
                if name:
                    tab.page.mouse.move(0, 0)
                    tab.page.wait_for_timeout(500)
                    widget.screenshot(path=target / f"{name}.png")


if __name__ == "__main__":
    main(*sys.argv[1:])
