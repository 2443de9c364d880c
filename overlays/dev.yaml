databricks:
  # Or name a cluster instead: cluster_id: 0102-030405-abcd1234
  serverless: true
  parameters:
    # A folder in a Unity Catalog volume that you can write to.
    folder: "${COFFEE_VOLUME:-/Volumes/main/default/coffee}/dev"
