# Databricks notebook source
# MAGIC %md
# MAGIC # Revenue by product

# COMMAND ----------

# MAGIC %run ../_shared/tables

# COMMAND ----------

from collections import Counter

revenue = Counter()
for order in read_table("silver_orders"):
    revenue[order["product"]] += int(order["cents"])

write_table("gold_by_product", [{"product": product, "cents": cents} for product, cents in revenue.most_common()])
dbutils.notebook.exit(f"{len(revenue)} products")
