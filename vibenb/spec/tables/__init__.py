"""Cases from CSV files, spreadsheets, JSON, DataFrames and folders."""
