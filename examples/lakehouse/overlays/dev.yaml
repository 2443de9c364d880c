databricks:
  serverless: true
  parameters:
    # A catalog in which you may create the schema `bikes`.
    catalog: main
