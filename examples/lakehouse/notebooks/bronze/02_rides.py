# Databricks notebook source
from pyspark.sql import functions as F

catalog = dbutils.widgets.get("catalog")
rides = spark.read.csv(
    f"/Volumes/{catalog}/bikes/landing/rides", schema="ride_id INT, station_id INT, minutes INT, sent DATE", header=True
)
rides = rides.withColumn("file", F.col("_metadata.file_name"))
rides.write.mode("overwrite").saveAsTable(f"{catalog}.bikes.raw_rides")
