# An example project: a coffee roaster's orders, from raw files to a sales report.
#
#   databricks-run --env local --pipeline           runs it on this machine
#   databricks-run --env dev --pipeline --deploy    uploads it to your workspace, and runs it there
project:
  name: coffee

platforms:
  databricks:
    host: "${DATABRICKS_HOST}"

# Each environment's other settings are in overlays/NAME.yaml.
environments:
  local:
    platforms:
      databricks: {engine: local}
  dev:
    platforms:
      # ~ is the home folder of whoever is logged in.
      databricks: {workspace_path: "${DATABRICKS_USER_PATH:-~}/coffee"}
  prod:
    platforms:
      databricks: {workspace_path: /Workspace/Production/coffee}

scopes:
  notebooks: {path: notebooks}
