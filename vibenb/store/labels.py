from vibenb.store.case_records import Label

__all__ = ["Label"]
