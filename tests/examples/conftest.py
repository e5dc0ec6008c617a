from tests.support.lab import browser, home, lab, lab_tab, tab  # noqa: F401
