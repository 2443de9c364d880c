databricks:
  serverless: true
  parameters:
    data: "${COFFEE_VOLUME:-/Volumes/main/default/coffee}/prod"
  jobs: 4
  timeout: 30m
  retries: 1
