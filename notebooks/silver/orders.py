# Databricks notebook source
# MAGIC %md
# MAGIC # Valid orders, each once, with their value

# COMMAND ----------

# MAGIC %run ../_shared/tables

# COMMAND ----------

products = {row["sku"]: row for row in read_table("bronze_products")}
received = read_table("bronze_orders")
unique = {row["order_id"]: row for row in received}

orders = []
for row in unique.values():
    if row["bags"].isdigit():
        product = products[row["sku"]]
        orders.append({**row, "product": product["product"], "cents": int(row["bags"]) * int(product["price_cents"])})

# COMMAND ----------

write_table("silver_orders", orders)
repeats, invalid = len(received) - len(unique), len(unique) - len(orders)
dbutils.notebook.exit(f"{len(orders)} orders; dropped {repeats} repeats and {invalid} without a quantity")
