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

best_product, best_country = products[0]["product"], countries[0]["country"]
write_table("gold_summary", [{"cents": total, "best_product": best_product, "best_country": best_country}])

# COMMAND ----------

for row in products:
    cents = int(row["cents"])
    print(f"{row['product']:<15} EUR {cents / 100:>9,.2f}  {'#' * round(40 * cents / total)}")

dbutils.notebook.exit(f"EUR {total / 100:,.2f} in sales, led by {best_product} and {best_country}")
