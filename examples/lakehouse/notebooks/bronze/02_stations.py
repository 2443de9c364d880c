# Databricks notebook source
catalog = dbutils.widgets.get("catalog")
stations = spark.read.csv(
    f"/Volumes/{catalog}/bikes/landing/stations", schema="station_id INT, name STRING", header=True
)
stations.write.mode("overwrite").saveAsTable(f"{catalog}.bikes.stations")
