"""What Spark starts for the Python of a UDF, in which paths lead where they do in the notebook."""

import json
import os
import runpy

from .paths import PLACES_VARIABLE, Places, redirect_python

if __name__ == "__main__":
    redirect_python(Places(*json.loads(os.environ[PLACES_VARIABLE])))
    runpy.run_module("pyspark.daemon", run_name="__main__", alter_sys=True)
