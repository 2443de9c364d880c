// The packages that we know. Importing any other is a barrier, unless it is the project's own.
//
// To add one, put its name in the list that describes it. A dotted name stands for that part of a package alone. A row
// for a single function, in one of the other tables, wins over what is said here.
#include "scan/libraries/library.h"

// Importing these does nothing. Calling one of their functions is a barrier, unless another table has a row for it.
#define HARMLESS_TO_IMPORT \
    "IPython argparse asyncio boto3 botocore builtins bz2 codecs concurrent configparser csv databricks delta dlt " \
    "email geopandas glob gzip http importlib inspect io joblib lxml lzma mlflow nest_asyncio networkx " \
    "multiprocessing " \
    "openpyxl os pandas " \
    "pathlib pickle psycopg psycopg2 pyarrow pyspark requests scipy shutil signal site sklearn smtplib socket " \
    "sqlalchemy sqlite3 ssl subprocess sys tarfile tempfile threading urllib urllib3 xgboost xml zipfile"

// Nothing in these three lists touches data, apart from methods that have a row for "any()", such as `savefig`.
#define HARMLESS_IN_PYTHON \
    "__future__ abc ast base64 binascii calendar cmath colorsys datetime decimal difflib enum errno fnmatch " \
    "fractions gc getpass hashlib hmac html http.HTTPStatus ipaddress json keyword locale logging math mimetypes " \
    "numbers os.environ platform pprint random re secrets shlex stat statistics string struct sys.argv sys.path " \
    "sys.stderr sys.stdout sys.version_info textwrap time tomllib traceback typing unicodedata urllib.error " \
    "urllib.parse uuid warnings zlib zoneinfo"
#define HARMLESS_IN_SPARK \
    "pyspark.StorageLevel pyspark.errors pyspark.ml pyspark.sql.DataFrame pyspark.sql.Window pyspark.sql.column " \
    "pyspark.sql.dataframe pyspark.sql.functions pyspark.sql.types pyspark.sql.utils pyspark.sql.window " \
    "pyspark.storagelevel"
#define HARMLESS_PACKAGES \
    "babel botocore.config botocore.exceptions bs4 chardet charset_normalizer dateutil faker h3 holidays html5lib " \
    "jellyfish langdetect markupsafe matplotlib nameparser pykakasi numpy packaging pandas.DataFrame " \
    "pandas.Timestamp " \
    "pandas.api pandas.errors pandas.options phonenumbers plotly pycountry pyproj pytz rapidfuzz regex " \
    "requests.adapters requests.exceptions scipy.optimize scipy.spatial scipy.special scipy.stats seaborn shapely " \
    "sklearn.calibration sklearn.cluster sklearn.compose sklearn.decomposition sklearn.ensemble " \
    "sklearn.feature_extraction sklearn.feature_selection sklearn.impute sklearn.linear_model sklearn.metrics " \
    "sklearn.model_selection sklearn.neighbors sklearn.pipeline sklearn.preprocessing sklearn.svm sklearn.tree " \
    "tabulate typing_extensions unidecode urllib3.exceptions urllib3.util wbgapi yfinance yaml"

// These touch no data either, but may keep, change or give back what they are passed.
#define KEEP_THEIR_ARGUMENTS \
    "backoff bisect cachetools collections concurrent.futures contextlib copy dataclasses functools heapq itertools " \
    "more_itertools operator pydantic queue tenacity toolz tqdm types weakref"

const LibraryRow known_packages[] = {
    {"import", HARMLESS_TO_IMPORT},
    {HARMLESS_IN_PYTHON, "*"},
    {HARMLESS_IN_SPARK, "*"},
    {HARMLESS_PACKAGES, "*"},
    {KEEP_THEIR_ARGUMENTS, "*", library_keep},
    {0},
};
