# Databricks notebook source
# MAGIC %md
# MAGIC # The quarter's sales

# COMMAND ----------

# MAGIC %run ../_shared/tables

# COMMAND ----------

products = read_table("gold_by_product")
countries = read_table("gold_by_country")

total = sum(int(row["cents"]) for row in products)
assert total == sum(int(row["cents"]) for row in countries), "the two breakdowns must add up to the same revenue"

# COMMAND ----------

for row in products:
    cents = int(row["cents"])
    print(f"{row['product']:<15} EUR {cents / 100:>9,.2f}  {'#' * round(40 * cents / total)}")

dbutils.notebook.exit(f"EUR {total / 100:,.2f} in sales, led by {products[0]['product']} and {countries[0]['country']}")
