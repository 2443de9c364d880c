# Databricks notebook source
# MAGIC %md
# MAGIC # Orders, as they arrive
# MAGIC A seeded generator stands in for the shop's feed, which now and then repeats an order or loses its quantity.

# COMMAND ----------

# MAGIC %run ../_shared/tables

# COMMAND ----------

import datetime
import random

dbutils.widgets.text("orders", "500")
chance = random.Random(2026)

orders = []
for order_id in range(1, int(dbutils.widgets.get("orders")) + 1):
    order = {
        "order_id": order_id,
        "day": datetime.date(2026, 10, 1) + datetime.timedelta(days=chance.randrange(92)),
        "customer_id": chance.randint(1, 7),
        "sku": chance.choice(["ESP", "ESP", "ESP", "ETH", "COL", "COL", "DEC"]),
        "bags": chance.randint(1, 12) if chance.random() > 0.02 else "",
    }
    orders += [order] if chance.random() > 0.03 else [order, order]

# COMMAND ----------

write_table("bronze_orders", orders)
dbutils.notebook.exit(f"{len(orders)} rows")
