"""The statements of Unity Catalog that Spark's parser lacks. Each is known by its words, and is carried out here or
passed over; all others reach Spark as they were written. jvm/Names.scala says how a catalog's schemas are stored."""

from __future__ import annotations

import fnmatch
import os
import re
import shutil
from collections.abc import Iterable
from typing import Any, Callable

from .job import CannotRun, Job, unsupported
from .sql_words import Words, without_option

DEFAULT_CATALOG = "workspace"
GOVERNING_STATEMENTS = ("GRANT", "REVOKE", "DENY", "SET TAG", "UNSET TAG")
GOVERNING_COMMENTS = tuple(f"COMMENT ON {kind}" for kind in ("CATALOG", "SCHEMA", "DATABASE", "VOLUME", "COLUMN"))
TUNING_STATEMENTS = ("ANALYZE TABLE", "CACHE SELECT")
GOVERNING_ALTERATIONS = ("SET TAGS", "UNSET TAGS", "OWNER TO", "PRIMARY KEY", "FOREIGN KEY")
AUTO_CLUSTERING = "CLUSTER BY AUTO"
TUNING_ALTERATIONS = ("PREDICTIVE OPTIMIZATION", AUTO_CLUSTERING)
# These can have the words of the others, as in "RENAME COLUMN owner TO holder".
REAL_ALTERATIONS = ("RENAME COLUMN", "ADD COLUMN", "ADD COLUMNS", "SELECT")
MISSING_STATEMENTS = (
    "COPY INTO",
    "APPLY CHANGES INTO",
    "CREATE OR REFRESH",
    "CREATE STREAMING TABLE",
    "CREATE MATERIALIZED VIEW",
    "CREATE OR REPLACE MATERIALIZED VIEW",
    "CREATE EXTERNAL LOCATION",
    "CREATE EXTERNAL VOLUME",
    "CREATE CONNECTION",
    "CREATE FOREIGN CATALOG",
)


def find_passed_over(words: Words) -> str | None:
    """The words that make it a statement that can change no result."""
    if words.starts_with("ALTER") and not any(map(words.has, REAL_ALTERATIONS)):
        return next(filter(words.has, GOVERNING_ALTERATIONS + TUNING_ALTERATIONS), None)
    return next(filter(words.starts_with, GOVERNING_STATEMENTS + GOVERNING_COMMENTS + TUNING_STATEMENTS), None)


def matching(names: Iterable[str], pattern: str | None) -> list[str]:
    patterns = (pattern or "*").lower().split("|")
    return sorted(name for name in names if any(fnmatch.fnmatch(name, one) for one in patterns))


class Catalogs:
    def __init__(self, job: Job, entry: Any, plain_sql: Callable[..., Any]) -> None:
        self.job = job
        self.entry = entry  # the EntryPoint of jvm/Server.scala
        self.plain_sql = plain_sql
        self.statements = {
            "CREATE CATALOG": self.create_catalog,
            "DROP CATALOG": self.drop_catalog,
            "USE CATALOG": self.use_catalog,
            "SET CATALOG": self.use_catalog,
            "SHOW CATALOGS": self.show_catalogs,
            "SHOW SCHEMAS": self.show_schemas,
            "SHOW DATABASES": self.show_schemas,
            "CREATE VOLUME": self.create_volume,
            "DROP VOLUME": self.drop_volume,
            "SHOW VOLUMES": self.show_volumes,
        }

    def sql(self, text: str, args: Any = None, **names: Any) -> Any:
        """In place of spark.sql()."""
        words = Words(text, lambda expression: str(self.plain_sql(f"SELECT {expression}", args).first()[0]))
        if missing := next(filter(words.starts_with, MISSING_STATEMENTS), None):
            raise unsupported(missing)
        if passed_over := find_passed_over(words):
            print(f"note: a statement with {passed_over} was passed over, since it only tunes or governs")
            return self.nothing()
        for start, carry_out in self.statements.items():
            if words.take(start):
                result = carry_out(words)
                return self.nothing() if result is None else result
        if words.take("DROP SCHEMA") or words.take("DROP DATABASE"):
            return self.drop_schema(words, lambda: self.plain_sql(text, args, **names))
        if words.has(AUTO_CLUSTERING) and (shorter := without_option(text, AUTO_CLUSTERING)) != text:
            print(f"note: {AUTO_CLUSTERING} was passed over, since it only tunes")
            text = shorter
        return self.plain_sql(text, args, **names)

    def nothing(self) -> Any:
        return self.plain_sql("SELECT 1 WHERE false").select()

    def table(self, columns: str, rows: Iterable[tuple[str, ...]]) -> Any:
        schema = ", ".join(f"{column} string" for column in columns.split())
        return self.nothing().sparkSession.createDataFrame(list(rows), schema)

    def current(self) -> tuple[str, str]:
        return self.entry.currentCatalog(), self.entry.currentSchema()

    def exists(self, catalog: str) -> bool:
        return catalog in os.listdir(self.job.catalogs)

    def existing(self, catalog: str) -> str:
        self.entry.storedSchema(f"`{catalog}`.default")  # which says how to make one that is missing
        return catalog

    def schemas(self, catalog: str) -> list[str]:
        return sorted(self.entry.schemasOf(self.existing(catalog)))

    def create_catalog(self, words: Words) -> None:
        may_exist = words.take("IF NOT EXISTS")
        catalog = words.simple_name()
        if not re.fullmatch(r"[a-z0-9_-]+", catalog) or "__" in catalog:
            raise CannotRun(
                f"the local engine cannot have a catalog named {catalog!r}",
                "A name can have ASCII letters, digits, hyphens and single underscores.",
            )
        if self.exists(catalog) and not may_exist:
            raise ValueError(f"[CATALOG_ALREADY_EXISTS] Catalog '{catalog}' already exists")
        os.makedirs(os.path.join(self.job.catalogs, catalog), exist_ok=True)
        self.plain_sql(f"CREATE SCHEMA IF NOT EXISTS `{catalog}`.default")

    def drop_catalog(self, words: Words) -> None:
        may_be_missing = words.take("IF EXISTS")
        catalog = words.simple_name()
        if may_be_missing and not self.exists(catalog):
            return
        if catalog == DEFAULT_CATALOG:
            raise unsupported(f"DROP CATALOG {catalog}")
        schemas = self.schemas(catalog)
        cascade = "CASCADE" if words.take("CASCADE") else ""
        if schemas != ["default"] and not cascade:
            raise ValueError(f"[CATALOG_NOT_EMPTY] Catalog '{catalog}' is not empty")
        for schema in schemas:
            self.plain_sql(f"DROP SCHEMA `{catalog}`.`{schema}` {cascade}")
        shutil.rmtree(os.path.join(self.job.dbfs, "Volumes", catalog), ignore_errors=True)
        os.rmdir(os.path.join(self.job.catalogs, catalog))

    def drop_schema(self, words: Words, drop_in_spark: Callable[[], Any]) -> Any:
        """Spark knows nothing of its volumes."""
        words.take("IF EXISTS")
        if words.has("{"):  # a name that Spark or PySpark fills in
            return drop_in_spark()
        catalog, schema = [self.current()[0], *words.name()][-2:]
        volumes = os.path.join(self.job.dbfs, "Volumes", catalog, schema)
        if os.path.isdir(volumes) and os.listdir(volumes) and not words.take("CASCADE"):
            raise ValueError(f"[SCHEMA_NOT_EMPTY] The schema {catalog}.{schema} has volumes")
        existed = self.exists(catalog) and schema in self.schemas(catalog)
        result = drop_in_spark()
        if existed:
            shutil.rmtree(volumes, ignore_errors=True)
        return result

    def use_catalog(self, words: Words) -> None:
        self.plain_sql(f"USE `{self.existing(words.simple_name())}`.default")

    def show_catalogs(self, words: Words) -> Any:
        return self.table("catalog", zip(matching(os.listdir(self.job.catalogs), words.pattern())))

    def show_schemas(self, words: Words) -> Any:
        catalog = words.simple_name() if words.take("IN") or words.take("FROM") else self.current()[0]
        return self.table("databaseName", zip(matching(self.schemas(catalog), words.pattern())))

    def volume_folder(self, parts: list[str]) -> str:
        catalog, schema, volume = [*self.current()[: 3 - len(parts)], *parts]
        if schema not in self.schemas(catalog):
            raise ValueError(f"[SCHEMA_NOT_FOUND] The schema {catalog}.{schema} cannot be found")
        return os.path.join(self.job.dbfs, "Volumes", catalog, schema, volume)

    def create_volume(self, words: Words) -> None:
        may_exist = words.take("IF NOT EXISTS")
        os.makedirs(self.volume_folder(words.name()), exist_ok=may_exist)

    def drop_volume(self, words: Words) -> None:
        may_be_missing = words.take("IF EXISTS")
        shutil.rmtree(self.volume_folder(words.name()), ignore_errors=may_be_missing)

    def show_volumes(self, words: Words) -> Any:
        schema = words.name() if words.take("IN") or words.take("FROM") else [self.current()[1]]
        folder = self.volume_folder([*schema, ""])
        volumes = matching(os.listdir(folder) if os.path.isdir(folder) else [], words.pattern())
        return self.table("database volume_name", ((schema[-1], volume) for volume in volumes))
