# Databricks notebook source
# MAGIC %md
# MAGIC # Revenue by country

# COMMAND ----------

# MAGIC %run ../_shared/tables

# COMMAND ----------

from collections import Counter

countries = {row["customer_id"]: row["country"] for row in read_table("silver_customers")}

revenue = Counter()
for order in read_table("silver_orders"):
    revenue[countries[order["customer_id"]]] += int(order["cents"])

write_table("gold_by_country", [{"country": country, "cents": cents} for country, cents in revenue.most_common()])
dbutils.notebook.exit(f"{len(revenue)} countries")
