-- Databricks notebook source
USE CATALOG IDENTIFIER(:catalog);

CREATE TABLE IF NOT EXISTS bikes.rides (ride_id INT NOT NULL, station_id INT, minutes INT, sent DATE);

-- COMMAND ----------

-- The latest version of each ride wins, so running this again changes nothing.
MERGE INTO bikes.rides AS known
USING (
  SELECT ride_id, station_id, minutes, sent
  FROM bikes.raw_rides
  WHERE minutes IS NOT NULL
  QUALIFY row_number() OVER (PARTITION BY ride_id ORDER BY sent DESC) = 1
) AS delivered
ON known.ride_id = delivered.ride_id
WHEN MATCHED AND delivered.sent > known.sent THEN UPDATE SET *
WHEN NOT MATCHED THEN INSERT *;
