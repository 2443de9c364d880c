# shellcheck shell=sh
# Finds what is missing and installs it. For bootstrap and .ci/run, which source it from the checkout's root.

cores=$(getconf _NPROCESSORS_ONLN)
missing_debian='' missing_fedora='' missing_macos=''

say() { printf '==> %s\n' "$*" >&2; }
die() { say "$*" && exit 1; }
has() { command -v "$1" >/dev/null 2>&1; }
has_library() { pkg-config --exists "$1" 2>/dev/null; }

# need DEBIAN FEDORA HOMEBREW CHECK...: notes the packages as missing unless the check succeeds. "-" is no package.
need() {
    debian=$1 fedora=$2 macos=$3
    shift 3
    if "$@" >/dev/null 2>&1; then return; fi
    [ "$debian" = - ] || missing_debian="$missing_debian $debian"
    [ "$fedora" = - ] || missing_fedora="$missing_fedora $fedora"
    [ "$macos" = - ] || missing_macos="$missing_macos $macos"
}

has_compiler() { echo '#include <stdio.h>' | ${CC:-cc} -E -; }
has_certificates() { ! has apt-get || [ -s /etc/ssl/certs/ca-certificates.crt ]; }

need_build_tools() {
    need 'gcc libc6-dev' gcc - has_compiler
    need make make - has make
    need cmake cmake cmake has cmake
    need pkg-config pkgconf pkgconf has pkg-config
    need libglib2.0-dev glib2-devel glib has_library glib-2.0
    need libcurl4-openssl-dev libcurl-devel curl has_library libcurl
    need libcjson-dev cjson-devel cjson has_library libcjson
    need libyaml-dev libyaml-devel libyaml has_library yaml-0.1
    need libpcre2-dev pcre2-devel pcre2 has_library libpcre2-8
    need libmicrohttpd-dev libmicrohttpd-devel libmicrohttpd has_library libmicrohttpd
    need ca-certificates - - has_certificates
    need python3 python3 python has python3
}

as_root() {
    if [ "$(id -u)" = 0 ]; then
        "$@"
    elif has sudo; then
        sudo "$@"
    else
        die "There is no sudo here. As root, run: apt-get update && apt-get install$missing_debian"
    fi
}

# shellcheck disable=SC2086 # the lists are meant to be split into words
install_missing() {
    if [ "$(uname)" = Darwin ]; then
        has_compiler >/dev/null 2>&1 || die "Install the compiler, and try again: xcode-select --install"
        [ -z "$missing_macos" ] || die "Install these, and try again: brew install$missing_macos"
    elif [ -z "$missing_debian" ]; then
        return
    elif has apt-get; then
        say "Installing with apt-get:$missing_debian"
        as_root apt-get update -qq || say "Some package lists could not be updated; going on with the others."
        as_root env DEBIAN_FRONTEND=noninteractive apt-get install -qq -y --no-install-recommends $missing_debian
    else
        die "Install your system's packages for these, and try again. On Fedora: dnf install$missing_fedora"
    fi
    missing_debian='' missing_fedora='' missing_macos=''
}

# conda_tools NAME PACKAGE...: makes build-tools/NAME from conda-forge, unless it has these very packages already.
conda_tools() {
    prefix=$PWD/build-tools/$1
    shift
    [ "$(cat "$prefix/packages" 2>/dev/null)" != "$*" ] || return 0
    for conda in micromamba mamba conda; do
        has $conda || continue
        say "Installing from conda-forge into $prefix: $*"
        rm -rf "$prefix"
        $conda create --yes --quiet --prefix "$prefix" --override-channels --channel conda-forge "$@" >&2 || return
        echo "$*" >"$prefix/packages"
        return
    done
    return 1
}

# pip_tools NAME PACKAGE...: the same from PyPI, as a virtual environment.
pip_tools() {
    prefix=$PWD/build-tools/$1
    shift
    [ "$(cat "$prefix/packages" 2>/dev/null)" != "$*" ] || return 0
    say "Installing with pip into $prefix: $*"
    python3 -m venv --clear "$prefix"
    "$prefix/bin/pip" install --quiet --disable-pip-version-check "$@" >&2
    echo "$*" >"$prefix/packages"
}

# build FOLDER CMAKE-OPTION...
build() {
    folder=$1
    shift
    say "Building in $folder/, which takes a minute or so the first time"
    log=$(cmake -S . -B "$folder" -DCMAKE_RULE_MESSAGES=OFF -DCMAKE_TARGET_MESSAGES=OFF "$@" 2>&1) || die "$log"
    cmake --build "$folder" --parallel "$cores" >&2
}
