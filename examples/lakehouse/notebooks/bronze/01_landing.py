# Databricks notebook source
# MAGIC %md
# MAGIC Stands in for the system that delivers files to a volume. Ride 2 comes twice, and ride 5 has no duration.

# COMMAND ----------

catalog = dbutils.widgets.get("catalog")
spark.sql(f"CREATE SCHEMA IF NOT EXISTS {catalog}.bikes")
spark.sql(f"CREATE VOLUME IF NOT EXISTS {catalog}.bikes.landing")

# COMMAND ----------

FILES = {
    "stations/all.csv": "station_id,name\n1,Harbour\n2,Old Town\n",
    "rides/monday.csv": "ride_id,station_id,minutes,sent\n1,1,12,2027-01-04\n2,1,300,2027-01-04\n3,2,25,2027-01-04\n",
    "rides/tuesday.csv": "ride_id,station_id,minutes,sent\n2,1,30,2027-01-05\n4,2,8,2027-01-05\n5,2,,2027-01-05\n",
}
for name, text in FILES.items():
    dbutils.fs.put(f"/Volumes/{catalog}/bikes/landing/{name}", text, True)
