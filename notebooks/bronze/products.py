# Databricks notebook source
# MAGIC %md
# MAGIC # The price list

# COMMAND ----------

# MAGIC %run ../_shared/tables

# COMMAND ----------

products = [
    {"sku": "ESP", "product": "House espresso", "price_cents": 1850},
    {"sku": "ETH", "product": "Ethiopia Guji", "price_cents": 2790},
    {"sku": "COL", "product": "Colombia Huila", "price_cents": 2340},
    {"sku": "DEC", "product": "Decaf", "price_cents": 2100},
]

write_table("bronze_products", products)
dbutils.notebook.exit(f"{len(products)} rows")
