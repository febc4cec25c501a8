"""Where the SQL dialects differ in ways that sqlglot does not cover.

`functions` has a template for each `expressions.Function`, by its value. {0} and {1} are the
arguments, and the name of another function in braces is that function of the first argument.
"""

from enum import Enum, auto
from typing import NamedTuple

_NUMBER = "[-+]?(?:[0-9]+[.]?[0-9]*|[.][0-9]+)(?:[eE][-+]?[0-2]?[0-9][0-9]?)?"
_PADDED_NUMBER = f"^[ \\t]*({_NUMBER})[ \\t]*$"
_WITHOUT_DIGITS = "REPLACE(" * 10 + "{0}" + "".join(f", '{digit}', '')" for digit in range(10))
_BOOLEAN_WORDS = "WHEN 'true' THEN 1 WHEN 'false' THEN 0"
_COMMON = {
    "date_text": "{text}",
    "plain": "{0}",
    "flag": "{0}",
    "part": "SPLIT_PART({0}, ' ', {1})",
    "strip": "TRIM({0}, {1})",
    "no_digits": "REGEXP_REPLACE({0}, '[0-9]', '')",
    "quotient": "FLOOR({0} / {1})",
    "log10": "LOG10({0})",
}


class Binding(Enum):
    """How a query names values that it does not return."""

    # A one-row subquery in the FROM clause for each layer, which sees the table's row.
    LATERAL = auto()
    # The same with JSON_TABLE, the only lateral join that MariaDB has.
    JSON_TABLE = auto()
    # Inside the subquery that finds the leaf.
    SUBQUERY = auto()
    # As further columns, which the last SELECT leaves out.
    COLUMNS = auto()


class Dialect(NamedTuple):
    title: str
    # Its name in sqlglot.
    grammar: str
    # Besides the functions: "timestamp" of a cell, which is NULL for 30 February; "moment" of a
    # text literal; and "row", one row of the table of leaves.
    functions: dict[str, str]
    binding: Binding = Binding.LATERAL
    lateral: str = "CROSS JOIN LATERAL"
    # Ends a layer's query. An OFFSET keeps the planner from copying it into every test.
    fence: str = ""
    # In bytes.
    longest_name: int = 128
    # Names that were created without quotes are stored in capitals.
    capitals: bool = False
    # A decimal of more than 15 digits may not turn into the nearest float.
    rounds_decimals: bool = False
    deepest_case: int = 9


DIALECTS = {
    "sqlite": Dialect(
        "SQLite",
        "sqlite",
        _COMMON
        | {
            "text": "TRIM({0}, CHAR(32, 9, 10, 13, 160, 12288))",
            "is_text": "TYPEOF({0}) = 'text'",
            # Any column may hold text, as after a CSV import, and text sorts above every number.
            "plain": "{number}",
            "flag": "{number}",
            # Comparing with a number turns text into one only if all of it is one.
            "number": "IIF({0} = CAST({0} AS REAL), CAST({0} AS REAL), NULL)",
            "timestamp": "IIF(TRIM({0}) LIKE DATE(SUBSTR(TRIM({0}), 1, 10), '+0 days') || '%',"
            " STRFTIME('%Y-%m-%d %H:%M:%f', TRIM({0})), NULL)",
            "moment": "{0}",
            "seconds": "(STRFTIME('%s', {timestamp}) + STRFTIME('%f', {0}) - STRFTIME('%S', {0}))",
            "part": "IFNULL(JSON_EXTRACT('[' || REPLACE(JSON_QUOTE({0}), ' ', '\",\"') || ']',"
            " '$[{index}]'), '')",
            "no_digits": _WITHOUT_DIGITS,
            "quotient": "CAST({0} / {1} AS INTEGER)",
        },
        Binding.SUBQUERY,
        fence="LIMIT 1 OFFSET 0",
        longest_name=1_000,
    ),
    "postgresql": Dialect(
        "PostgreSQL",
        "postgres",
        _COMMON
        | {
            "text": "BTRIM({0}::TEXT, E' \\t\\n\\r' || CHR(160))",
            "date_text": "BTRIM(TO_JSONB({0}) #>> '{{}}', E' \\t\\n\\r' || CHR(160))",
            "is_text": "JSONB_TYPEOF(TO_JSONB({0})) = 'string'",
            # Through text, because a cast in a branch that is not taken must be valid too.
            "flag": f"CASE {{0}}::TEXT {_BOOLEAN_WORDS} ELSE {{0}}::TEXT::FLOAT8 END",
            "number": f"SUBSTRING({{0}}::TEXT FROM '{_PADDED_NUMBER}')::FLOAT8",
            # A cast would abort the query on a day that does not exist.
            "timestamp": "CASE WHEN PG_TYPEOF({0})::TEXT ~ '^(date|timestamp)'"
            " OR JSONB_PATH_EXISTS(TO_JSONB(LEFT(BTRIM({0}::TEXT), 10)),"
            " '$.datetime(\"YYYY-MM-DD\")', silent => TRUE) THEN {0}::TIMESTAMP END",
            "moment": "TIMESTAMP {0}",
            "seconds": "EXTRACT(EPOCH FROM {timestamp})::FLOAT8",
            "fits": "{0} ~ {1}",
            "strip": "BTRIM({0}, {1})",
            "no_digits": "TRANSLATE({0}, '0123456789', '')",
        },
        fence="OFFSET 0",
        longest_name=63,
    ),
    "mysql": Dialect(
        "MySQL or MariaDB",
        "mysql",
        _COMMON
        | {
            "text": "REGEXP_REPLACE(CONVERT({0} USING utf8mb4), '^[[:space:]]+|[[:space:]]+$', '')",
            "is_text": "CHARSET({0}) <> 'binary'",
            "number": f"IF(CONVERT({{0}} USING utf8mb4) REGEXP '{_PADDED_NUMBER}', {{0}} + 0e0,"
            " NULL)",
            "timestamp": "IF({0} REGEXP '^ *[0-9]{{4}}-(0[1-9]|1[0-2])-(0[1-9]|[1-3][0-9])',"
            " CAST({0} AS DATETIME(6)), NULL)",
            "seconds": "TIMESTAMPDIFF(MICROSECOND, '1970-01-01', {timestamp}) / 1e6",
            "fits": "{0} REGEXP {1}",
            "part": "SUBSTRING_INDEX(SUBSTRING_INDEX(CONCAT({0}, SPACE({1})), ' ', {1}), ' ', -1)",
            "strip": "REGEXP_REPLACE({0}, {ends}, '')",
            "moment": "TIMESTAMP {0}",
            "row": "SELECT {0}",
        },
        Binding.JSON_TABLE,
        longest_name=64,
    ),
    "sqlserver": Dialect(
        "SQL Server",
        "tsql",
        _COMMON
        | {
            # Style 126 gives ISO dates, and all the digits of a float in place of six.
            "text": "TRIM(N' ' + NCHAR(9) + NCHAR(10) + NCHAR(13) + NCHAR(160) FROM"
            " CONVERT(NVARCHAR(4000), {0}, 126)) COLLATE Latin1_General_100_BIN2",
            # To a number this adds nothing, and to text a character.
            "is_text": "LEN({0} + '0') > LEN({0})",
            "number": "IIF({0} LIKE '%[0-9]%', TRY_CAST({0} AS FLOAT), NULL)",
            "timestamp": "IIF({text} LIKE '____-__-__%', TRY_CAST({0} AS DATETIME2), NULL)",
            "seconds": "DATEDIFF_BIG(MICROSECOND, CAST('1970-01-01' AS DATETIME2), {timestamp})"
            " / 1e6",
            "part": "COALESCE(JSON_VALUE('[\"' + REPLACE(STRING_ESCAPE({0}, 'json'), ' ', '\",\"')"
            " + '\"]', '$[{index}]'), '') COLLATE Latin1_General_100_BIN2",
            "strip": "TRIM({1} FROM {0})",
            "no_digits": _WITHOUT_DIGITS,
        },
        lateral="CROSS APPLY",
        rounds_decimals=True,
        # The limit is ten, and the planner may copy a conversion's CASE into the tree's.
        deepest_case=5,
    ),
    "oracle": Dialect(
        "Oracle",
        "oracle",
        _COMMON
        | {
            "text": "REGEXP_REPLACE({0}, '^[[:space:]]+|[[:space:]]+$', '')",
            # JSON has ISO dates, whatever the session's settings.
            "date_text": "TRIM(JSON_VALUE(JSON_ARRAY({0}), '$[0]'))",
            "is_text": "JSON_ARRAY({0}) LIKE '[\"%'",
            # TO_CHAR(0.5) begins with the session's decimal mark.
            "number": "NANVL(CAST(REPLACE({0}, '.', SUBSTR(TO_CHAR(0.5), 1, 1)) AS BINARY_DOUBLE"
            " DEFAULT NULL ON CONVERSION ERROR), NULL)",
            "timestamp": "CAST(REPLACE({date_text}, 'T', ' ') AS TIMESTAMP"
            " DEFAULT NULL ON CONVERSION ERROR, 'YYYY-MM-DD HH24:MI:SS.FF')",
            "moment": "TIMESTAMP {0}",
            "seconds": "(TRUNC({timestamp}, 'MI') - DATE '1970-01-01') * 86400"
            " + EXTRACT(SECOND FROM {timestamp})",
            "fits": "REGEXP_LIKE({0}, {1}, 'c')",
            "part": "REGEXP_SUBSTR({0}, '[^ ]+', 1, {1})",
            "strip": "LTRIM(RTRIM({0}, {1}), {1})",
            "row": "SELECT {0} FROM DUAL",
            "log10": "LOG(10, {0})",
        },
        lateral="CROSS APPLY",
        fence="FROM DUAL",
        capitals=True,
    ),
    "duckdb": Dialect(
        "DuckDB",
        "duckdb",
        _COMMON
        | {
            "text": "TRIM({0}::TEXT, E' \\t\\n\\r' || CHR(160) || CHR(12288))",
            "is_text": "TYPEOF({0}) = 'VARCHAR'",
            "flag": "{0}::DOUBLE",
            "number": f"TRY_CAST(REGEXP_EXTRACT({{0}}::TEXT, '{_PADDED_NUMBER}', 1) AS DOUBLE)",
            "timestamp": "TRY_CAST({0} AS TIMESTAMP)",
            "moment": "TIMESTAMP {0}",
            "seconds": "EPOCH_US({timestamp}) / 1e6",
            "fits": "REGEXP_MATCHES({0}, {1})",
            "no_digits": "TRANSLATE({0}, '0123456789', '')",
        },
        Binding.COLUMNS,
        longest_name=1_000,
        rounds_decimals=True,
    ),
    "snowflake": Dialect(
        "Snowflake",
        "snowflake",
        _COMMON
        | {
            "text": "TRIM({0}::VARCHAR, ' \\t\\n\\r\\u00a0\\u3000')",
            "is_text": "IS_VARCHAR(TO_VARIANT({0}))",
            "flag": f"CASE {{0}}::VARCHAR {_BOOLEAN_WORDS} ELSE TO_VARIANT({{0}})::DOUBLE END",
            # A float's text is rounded, so only text goes through text.
            "number": "IFF({is_text}, NULLIF(TRY_TO_DOUBLE({text}), 'NaN'::DOUBLE),"
            " AS_DOUBLE(TO_VARIANT({0})))",
            "timestamp": "IFF({text} LIKE '____-__-__%', TRY_TO_TIMESTAMP_NTZ({text}), NULL)",
            "seconds": "DATE_PART(EPOCH_MICROSECOND, {timestamp}) / 1e6",
            "fits": "REGEXP_LIKE({0}, {1})",
            "log10": "LOG(10, {0})",
        },
        Binding.COLUMNS,
        longest_name=255,
        capitals=True,
    ),
    "bigquery": Dialect(
        "BigQuery",
        "bigquery",
        _COMMON
        | {
            "text": "TRIM(CAST({0} AS STRING))",
            "is_text": "STARTS_WITH(TO_JSON_STRING({0}), '\"')",
            "flag": f"CASE {{text}} {_BOOLEAN_WORDS} ELSE CAST({{text}} AS FLOAT64) END",
            "number": f"SAFE_CAST(REGEXP_EXTRACT({{text}}, '^{_NUMBER}$') AS FLOAT64)",
            "timestamp": "DATETIME(SAFE_CAST({0} AS TIMESTAMP))",
            "seconds": "UNIX_MICROS(SAFE_CAST({0} AS TIMESTAMP)) / 1e6",
            "fits": "REGEXP_CONTAINS({0}, {1})",
            "part": "IFNULL(SPLIT({0}, ' ')[SAFE_OFFSET({index})], '')",
            "row": "SELECT {0}",
        },
        Binding.COLUMNS,
        longest_name=300,
    ),
    "spark": Dialect(
        "Spark",
        "spark",
        _COMMON
        | {
            "text": "BTRIM(CAST({0} AS STRING), ' \\t\\n\\r\\u00a0\\u3000')",
            "is_text": "TYPEOF({0}) = 'string'",
            "flag": "CAST({0} AS DOUBLE)",
            "number": f"TRY_CAST(REGEXP_EXTRACT({{text}}, '^{_NUMBER}$', 0) AS DOUBLE)",
            "timestamp": "TRY_CAST({0} AS TIMESTAMP_NTZ)",
            "seconds": "TIMESTAMPDIFF(MICROSECOND, TIMESTAMP_NTZ '1970-01-01', {timestamp}) / 1e6",
            "fits": "{0} RLIKE {1}",
            # Its TRIM takes the characters first.
            "strip": "BTRIM({0}, {1})",
        },
        longest_name=255,
    ),
}
DEFAULT_DIALECT = "sqlite"
_OTHER_NAMES = {
    "postgres": "postgresql",
    "tsql": "sqlserver",
    "mssql": "sqlserver",
    "mariadb": "mysql",
}


def dialect_name(written: str) -> str:
    """The key in DIALECTS for a name such as "SQL Server" or "postgres"."""
    name = "".join(sign for sign in written.lower() if sign.isalpha())
    return _OTHER_NAMES.get(name, name)
