# An example with Spark: a bicycle hire's rides, from files in a volume to Delta tables.
#
#   databricks-run install-spark                    once
#   databricks-run --env dev --pipeline --local     runs it on this machine
#   databricks-run --env dev --pipeline --deploy    uploads it to your workspace, and runs it there
project:
  name: bikes

platforms:
  databricks:
    host: "${DATABRICKS_HOST}"

environments:
  dev:
    platforms:
      databricks: {workspace_path: ~/bikes}

scopes:
  notebooks: {path: notebooks}
