# Databricks notebook source
# MAGIC %md
# MAGIC # Tables
# MAGIC Every notebook includes this one. A table is a CSV file below the `data` parameter's folder.

# COMMAND ----------

import csv
import os

dbutils.widgets.text("data", "coffee")
data = dbutils.widgets.get("data")

# COMMAND ----------


def read_table(name):
    with open(f"{data}/{name}.csv", newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file))


def write_table(name, rows):
    os.makedirs(data, exist_ok=True)
    with open(f"{data}/{name}.csv", "w", newline="", encoding="utf-8") as file:
        writer = csv.DictWriter(file, fieldnames=list(rows[0]))
        writer.writeheader()
        writer.writerows(rows)
