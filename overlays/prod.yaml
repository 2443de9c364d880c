databricks:
  serverless: true
  parameters:
    folder: "${COFFEE_VOLUME:-/Volumes/main/default/coffee}/prod"
  jobs: 4
  timeout: 30m
  retries: 1
