from tests.support.lab import browser, home, lab, lab_tab, tab  # noqa: F401
from tests.support.review import show  # noqa: F401
