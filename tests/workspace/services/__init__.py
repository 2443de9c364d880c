"""One module for each Databricks service. Every `Service` subclass in this folder is served."""
