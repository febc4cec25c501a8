"""Where the SQL dialects differ. In each template, {0} is an expression."""

from typing import NamedTuple

_NUMBER = "'^[-+]?([0-9]+[.]?[0-9]*|[.][0-9]+)([eE][-+]?[0-9]{{1,3}})?$'"
_JSON_PARTS = "REPLACE({0}, ' ', '\",\"')"


class Dialect(NamedTuple):
    title: str
    # Its name in sqlglot, which quotes names and text.
    quoting: str
    # Any column as trimmed text.
    text: str
    # Text without the characters {1} at its ends.
    strip: str
    # Text as a float; NULL if it is no number.
    parse_number: str
    # Whether a column holds text.
    is_text: str
    # A column of a numeric type as a float.
    number: str
    # Whether a float is neither NaN nor infinite.
    finite: str
    # ISO text as seconds since 1970.
    seconds: str
    # Part {1} (from 1; {2} counts from 0) of text whose parts are parted by spaces.
    part: str
    substring: str = "SUBSTR({0}, {1}, {2})"
    length: str = "LENGTH({0})"
    plus: str = " || "
    # Whether a column holds booleans, which it spells true and false or 1 and 0.
    boolean: str = ""
    # A date column as text, where that is not as for `text`.
    date_text: str = ""
    float_type: str = "DOUBLE"
    text_type: str = "TEXT"
    # Joins a one-row query {0} that sees the table's row, under the name {1}.
    lateral: str = ""
    # Keeps the planner from copying a query's expressions into every test that uses them.
    fence: str = ""
    # Without a lateral join: the whole row {0} as one value.
    whole_row: str = "{0}"
    deepest_case: int = 9


DIALECTS = {
    "sqlite": Dialect(
        "SQLite",
        "sqlite",
        text="TRIM({0}, CHAR(32, 9, 10, 13, 160))",
        strip="TRIM({0}, {1})",
        # Comparing with a number turns text into one only if all of it is one.
        parse_number="CASE WHEN CAST({0} AS REAL) = {0} THEN CAST({0} AS REAL) END",
        is_text="TYPEOF({0}) = 'text'",
        number="CAST({0} AS REAL)",
        finite="ABS({0}) < 9e999",
        seconds="STRFTIME('%s', {0}) + ROUND(STRFTIME('%f', {0}) - STRFTIME('%S', {0}), 3)",
        part=f"JSON_EXTRACT('[' || {_JSON_PARTS.format('JSON_QUOTE({0})')} || ']', '$[{{2}}]')",
        boolean="TYPEOF({0}) IN ('integer', 'real')",
        float_type="REAL",
        # SQLite has no lateral join, but the argument of a table function may see the row.
        lateral="CROSS JOIN JSON_EACH((\n{0}\n)) AS {1}",
        fence="LIMIT -1 OFFSET 0",
    ),
    "postgresql": Dialect(
        "PostgreSQL",
        "postgres",
        text="BTRIM(CAST({0} AS TEXT), E' \\t\\n\\r')",
        strip="BTRIM({0}, {1})",
        parse_number=f"CASE WHEN {{0}} ~ {_NUMBER} THEN CAST({{0}} AS DOUBLE PRECISION) END",
        is_text="PG_TYPEOF({0}) NOT IN ('integer', 'bigint', 'float8', 'real', 'numeric')",
        # Through text, because a cast in a branch that is not taken must be valid too.
        number="CAST(CAST({0} AS TEXT) AS DOUBLE PRECISION)",
        finite="ABS({0}) < 'Infinity'",
        seconds="CASE WHEN {0} ~ '^[0-9]{{4}}-(0[1-9]|1[0-2])-(0[1-9]|[12][0-9]|3[01])($|[ T])'"
        " THEN CAST(EXTRACT(EPOCH FROM CAST({0} || CASE WHEN {0} ~ ':.*[-+Z]' THEN '' ELSE ' UTC'"
        " END AS TIMESTAMPTZ)) AS DOUBLE PRECISION) END",
        part="NULLIF(SPLIT_PART({0}, ' ', {1}), '')",
        boolean="CAST(PG_TYPEOF({0}) AS TEXT) = 'boolean'",
        date_text="BTRIM(TO_JSONB({0}) #>> '{{}}')",
        float_type="DOUBLE PRECISION",
        lateral="CROSS JOIN LATERAL (\n{0} OFFSET 0\n) AS {1}",
        fence="OFFSET 0",
    ),
    "duckdb": Dialect(
        "DuckDB",
        "duckdb",
        text="TRIM(CAST({0} AS VARCHAR), ' ' || CHR(9) || CHR(10) || CHR(13) || CHR(160))",
        strip="TRIM({0}, {1})",
        parse_number="TRY_CAST({0} AS DOUBLE)",
        is_text="TYPEOF({0}) = 'VARCHAR'",
        # A 32-bit 0.1 is taken as 0.1, and not as 0.10000000149.
        number="CASE TYPEOF({0}) WHEN 'FLOAT' THEN TRY_CAST(CAST({0} AS STRING) AS DOUBLE)"
        " ELSE TRY_CAST({0} AS DOUBLE) END",
        finite="ISFINITE({0})",
        seconds="EPOCH_US(CASE WHEN REGEXP_MATCHES({0}, ':.*[-+Z]') THEN TRY_CAST({0} AS"
        " TIMESTAMPTZ) ELSE TRY_CAST({0} || CASE WHEN {0} LIKE '%:%:%' THEN '' WHEN {0} LIKE '%:%'"
        " THEN ':00' ELSE ' 00:00:00' END || '+00' AS TIMESTAMPTZ) END) / 1e6",
        part="NULLIF(SPLIT_PART({0}, ' ', {1}), '')",
        boolean="TYPEOF({0}) = 'BOOLEAN'",
    ),
    "sqlserver": Dialect(
        "SQL Server",
        "tsql",
        text="TRIM(CAST({0} AS NVARCHAR(4000))) COLLATE Latin1_General_100_BIN2",
        strip="TRIM({1} FROM {0})",
        parse_number="TRY_CAST(NULLIF({0}, '') AS FLOAT)",
        is_text="CAST(SQL_VARIANT_PROPERTY({0}, 'BaseType') AS SYSNAME) LIKE '%char'",
        number="TRY_CAST({0} AS FLOAT)",
        text_type="NVARCHAR(4000)",
        finite="",
        seconds="DATEDIFF_BIG(MICROSECOND, CAST('1970-01-01' AS DATETIMEOFFSET),"
        " TRY_CAST({0} AS DATETIMEOFFSET)) / 1e6",
        part="JSON_VALUE('[\"' + "
        + _JSON_PARTS.format("STRING_ESCAPE({0}, 'json')")
        + " + '\"]', '$[{2}]')",
        substring="SUBSTRING({0}, {1}, {2})",
        length="LEN({0})",
        plus=" + ",
        boolean="SQL_VARIANT_PROPERTY({0}, 'BaseType') = 'bit'",
        date_text="TRIM(CONVERT(NVARCHAR(100), {0}, 126))",
        float_type="FLOAT",
        lateral="CROSS APPLY (\n{0}\n) AS {1}",
        # The limit is ten, and the reading of a value may add some of its own.
        deepest_case=5,
    ),
    "spark": Dialect(
        "Spark",
        "spark",
        text="BTRIM(CAST({0} AS STRING), ' \\t\\n\\r\\u00a0')",
        strip="BTRIM({0}, {1})",
        parse_number="TRY_CAST({0} AS DOUBLE)",
        is_text="TYPEOF({0}) = 'string'",
        number="CASE TYPEOF({0}) WHEN 'float' THEN TRY_CAST(CAST({0} AS STRING) AS DOUBLE)"
        " ELSE TRY_CAST({0} AS DOUBLE) END",
        text_type="STRING",
        finite="ABS({0}) < CAST('Infinity' AS DOUBLE)",
        seconds="UNIX_MICROS(TRY_CAST({0} || CASE WHEN {0} RLIKE ':.*[-+Z]' THEN '' WHEN {0} LIKE"
        " '%:%:%' THEN 'Z' WHEN {0} LIKE '%:%' THEN ':00Z' ELSE ' 00:00:00Z' END AS TIMESTAMP))"
        " / 1e6",
        part="NULLIF(SPLIT_PART({0}, ' ', {1}), '')",
        boolean="TYPEOF({0}) = 'boolean'",
        whole_row="STRUCT({0}.*)",
    ),
    "bigquery": Dialect(
        "BigQuery",
        "bigquery",
        text="TRIM(CAST({0} AS STRING))",
        strip="TRIM({0}, {1})",
        parse_number="SAFE_CAST({0} AS FLOAT64)",
        is_text="STARTS_WITH(FORMAT('%T', {0}), '\"')",
        number="SAFE_CAST({0} AS FLOAT64)",
        text_type="STRING",
        finite="NOT IS_NAN({0}) AND NOT IS_INF({0})",
        seconds="UNIX_MICROS(SAFE_CAST({0} AS TIMESTAMP)) / 1e6",
        part="SPLIT({0}, ' ')[SAFE_OFFSET({2})]",
        boolean="FORMAT('%T', {0}) IN ('true', 'false')",
        float_type="FLOAT64",
    ),
}
DEFAULT_DIALECT = "sqlite"
_OTHER_NAMES = {"postgres": "postgresql", "tsql": "sqlserver", "mssql": "sqlserver"}


def dialect_name(written: str) -> str:
    """The key in DIALECTS for a name such as "SQL Server" or "postgres"."""
    name = "".join(sign for sign in written.lower() if sign.isalpha())
    return _OTHER_NAMES.get(name, name)
