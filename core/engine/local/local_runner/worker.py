"""What Spark starts for the Python of a UDF, in which paths lead where they do in the notebook."""

import json
import os
import runpy

from .paths import STORAGE_VARIABLE, Storage, redirect_python

if __name__ == "__main__":
    redirect_python(Storage(*json.loads(os.environ[STORAGE_VARIABLE])))
    runpy.run_module("pyspark.daemon", run_name="__main__", alter_sys=True)
