from vibenb.store.case_records import Recording

__all__ = ["Recording"]
