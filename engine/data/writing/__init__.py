"""Writing tables as CSV, workbooks and Parquet."""
