import pytest

from tests.support.invoices import Invoices


@pytest.fixture
def invoices(project):
    return Invoices(project)
