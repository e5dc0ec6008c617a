from vibenb.store.case_records import CASE_RECORDS

__all__ = ["CASE_RECORDS"]
