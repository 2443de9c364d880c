databricks:
  parameters:
    # A relative path is below .databricks-run/local/data/local.
    folder: coffee
