// The packages that we know. Importing any other is a barrier, unless it is the project's own.
//
// To add one, put its name in the list that describes it. A dotted name stands for that part of a package alone. A row
// for a single function, in one of the other tables, wins over what is said here.
#include "scan/libraries/library.h"

// Importing these does nothing. Calling one of their functions is a barrier, unless another table has a row for it.
#define HARMLESS_TO_IMPORT \
    "IPython argparse builtins concurrent configparser csv databricks delta email glob gzip bz2 http importlib " \
    "inspect " \
    "io lzma multiprocessing os pandas pathlib pickle pyarrow pyspark requests scipy shutil sklearn smtplib socket " \
    "sqlite3 ssl subprocess sys tarfile tempfile threading urllib urllib3 zipfile"

// Nothing in these three lists touches data, apart from methods that have a row for "any()", such as `savefig`.
#define HARMLESS_IN_PYTHON \
    "__future__ abc ast base64 binascii calendar cmath datetime decimal difflib enum errno fnmatch fractions gc " \
    "getpass hashlib hmac html ipaddress json locale logging math numbers os.environ platform pprint random re " \
    "secrets " \
    "statistics string struct sys.argv sys.path sys.stderr sys.stdout sys.version_info textwrap time traceback " \
    "typing " \
    "unicodedata urllib.error urllib.parse uuid warnings zlib zoneinfo"
#define HARMLESS_IN_SPARK \
    "pyspark.StorageLevel pyspark.errors pyspark.ml pyspark.sql.DataFrame pyspark.sql.Window pyspark.sql.column " \
    "pyspark.sql.dataframe pyspark.sql.functions pyspark.sql.types pyspark.sql.utils pyspark.sql.window " \
    "pyspark.storagelevel"
#define HARMLESS_PACKAGES \
    "dateutil faker matplotlib numpy pandas.DataFrame pandas.Timestamp pandas.api pandas.errors pandas.options " \
    "plotly " \
    "pytz requests.exceptions scipy.stats seaborn sklearn.cluster sklearn.compose sklearn.decomposition " \
    "sklearn.ensemble sklearn.impute sklearn.linear_model sklearn.metrics sklearn.model_selection sklearn.pipeline " \
    "sklearn.preprocessing tabulate unidecode yaml"

// These touch no data either, but may keep, change or give back what they are passed.
#define KEEP_THEIR_ARGUMENTS \
    "bisect collections concurrent.futures contextlib copy dataclasses functools heapq itertools operator queue tqdm " \
    "types"

const LibraryRow known_packages[] = {
    {"import", HARMLESS_TO_IMPORT},
    {HARMLESS_IN_PYTHON, "*"},
    {HARMLESS_IN_SPARK, "*"},
    {HARMLESS_PACKAGES, "*"},
    {KEEP_THEIR_ARGUMENTS, "*", library_keep},
    {0},
};
