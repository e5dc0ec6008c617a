from vibenb.store.case_records import digest_of_examples as names_of
from vibenb.store.case_records import examples_for

__all__ = ["examples_for", "names_of"]
