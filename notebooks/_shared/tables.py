# Databricks notebook source
# MAGIC %md
# MAGIC # Tables
# MAGIC Every notebook includes this one. A table is a CSV file below the `folder` parameter.

# COMMAND ----------

import csv
import os

dbutils.widgets.text("folder", "coffee")
folder = dbutils.widgets.get("folder")

# COMMAND ----------


def read_table(name):
    with open(f"{folder}/{name}.csv", newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file))


def write_table(name, rows):
    os.makedirs(folder, exist_ok=True)
    with open(f"{folder}/{name}.csv", "w", newline="", encoding="utf-8") as file:
        writer = csv.DictWriter(file, fieldnames=list(rows[0]))
        writer.writeheader()
        writer.writerows(rows)
