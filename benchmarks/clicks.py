"""Timing a reviewer's clicks, each up to the frame that shows its result."""

import statistics
import sys

from benchmarks.invoices import size
from benchmarks.measure import settle

# Clicks the button, if one is named. Gives the times of that, of the frame that shows the text, and of the first
# that shows progress.
WATCH = """([button, selector, text]) => new Promise((done) => {
    const started = Date.now()
    const buttons = [...document.querySelectorAll(".vn button")]
    if (button) buttons.find((each) => (each.ariaLabel ?? each.textContent).startsWith(button)).click()
    let staged
    const look = () => {
        if (document.querySelector(".vn-stage")) staged ??= Date.now()
        const shown = document.querySelector(selector)?.textContent.includes(text)
        const busy = document.querySelector('.vn [aria-busy="true"]')
        if (shown && !busy) setTimeout(() => done([started, Date.now(), staged ?? Date.now()]))
        else requestAnimationFrame(look)
    }
    requestAnimationFrame(look)
})"""
PAGE_TURN, BLESS = "A page turn", "Bless, and on to the next case"


def seconds(page, button, selector, text):
    started, ended, _ = page.evaluate(WATCH, [button, selector, text])
    return (ended - started) / 1000


def review(page, cases):
    """In an open review of a run in which every case differs."""
    times = {}
    if turns := [seconds(page, "Next page", ".vn-pager", f"{n + 1}–") for n in range(50, cases, 50)[:5]]:
        times[PAGE_TURN] = statistics.median(turns)
    shown = page.locator(".vn-case-id")
    blessings = {}
    for _ in range(min(5, cases)):
        case = f"{shown.inner_text()}."
        blessings[case] = seconds(page, "Bless", ".vn-said", case)
    times[BLESS] = statistics.median(blessings.values())
    times["Undo"] = statistics.median(
        seconds(page, "Undo", ".vn-said", f"Undid: Bless job/{case}") for case in reversed(blessings)
    )
    times["Grouped differences"] = seconds(page, "Differences", ".vn-group", "Accept in")
    for name, button, text in (
        ("Accepting a group of every case", "Accept in", "Accepted"),
        ("Undoing that", "Undo", "Undid: Accept"),
    ):
        settle()
        started, ended, staged = page.evaluate(WATCH, [button, ".vn-said", text])
        times[name], times[f"{name}, until its progress shows"] = (
            (each - started) / 1000 for each in (ended, staged)
        )
    return times


def compare_with(targets, columns):
    """The targets are for 10,000 cases. Exits 1 if one is missed."""
    times = columns.get(size("10000"), {})
    if missed := [f"{name}: over {most} s" for name, most in targets.items() if times.get(name, 0) > most]:
        sys.exit("\n".join(missed))
