"""The formats in which a table is written, for choosers that must not wait for the writers."""

TABLE_FORMATS = {".csv": "CSV text", ".xlsx": "Excel workbook", ".parquet": "Parquet"}
