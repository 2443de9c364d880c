# Databricks notebook source
# MAGIC %md
# MAGIC # Customers, as the shop exports them
# MAGIC Made-up data, with the stray spaces, mixed case and repeats of a real export.

# COMMAND ----------

# MAGIC %run ../_shared/tables

# COMMAND ----------

EXPORT = """\
customer_id,name,country,updated
1,Harbour Cafe,UK,2026-01-04
2, the daily grind ,uk,2026-01-09
3,KAFFEEHAUS NORD,DE,2026-02-11
4,Bar Centrale,it,2026-02-20
5,Le Petit Matin,FR,2026-03-02
6,Canal Roastery,DE,2026-03-15
6,Canal Roastery,NL,2026-06-30
7,Studio Crema, IT,2026-07-08
"""

customers = list(csv.DictReader(EXPORT.splitlines()))
write_table("bronze_customers", customers)
dbutils.notebook.exit(f"{len(customers)} rows")
