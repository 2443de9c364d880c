# Databricks notebook source
# MAGIC %md
# MAGIC # One clean row for each customer
# MAGIC The latest version wins.

# COMMAND ----------

# MAGIC %run ../_shared/tables

# COMMAND ----------

latest = {}
for row in sorted(read_table("bronze_customers"), key=lambda row: row["updated"]):
    latest[row["customer_id"]] = {
        "customer_id": row["customer_id"],
        "customer": row["name"].strip().title(),
        "country": row["country"].strip().upper(),
    }

write_table("silver_customers", list(latest.values()))
dbutils.notebook.exit(f"{len(latest)} customers")
