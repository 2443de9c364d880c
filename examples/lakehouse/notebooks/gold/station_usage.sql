-- Databricks notebook source
USE CATALOG IDENTIFIER(:catalog);

CREATE OR REPLACE TABLE bikes.station_usage AS
SELECT stations.name AS station, count(*) AS rides, sum(rides.minutes) AS minutes
FROM bikes.rides JOIN bikes.stations USING (station_id)
GROUP BY stations.name;

-- COMMAND ----------

SELECT * FROM bikes.station_usage ORDER BY station;
