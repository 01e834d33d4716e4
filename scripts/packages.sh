# shellcheck shell=bash disable=SC2034 # the lists are for the scripts that source this one
# The Debian packages that each task needs, and how to get them.

BUILD_PACKAGES=(gcc libc6-dev make autoconf automake pkg-config libevent-dev libssl-dev
    libsqlite3-dev libbsd-dev libpcre2-dev libjansson-dev libxxhash-dev libexpat1-dev libhwloc-dev
    zlib1g-dev)
TEST_PACKAGES=(libcmocka-dev bats python3 openssl sqlite3 curl jq iproute2 procps util-linux
    faketime)
# Without these a few tests skip. They are large, and one starts a service, so only CI installs them.
CI_PACKAGES=(chromium prometheus)
LINT_PACKAGES=(git libcmocka-dev clang-format clang-tidy shellcheck mandoc mypy)
BENCH_PACKAGES=(python3 iproute2 util-linux)
FUZZ_PACKAGES=(clang libclang-rt-dev)
PACKAGING_PACKAGES=(build-essential debhelper lintian rpm rpmlint)

as_root() {
    if ((EUID == 0)); then "$@"; else sudo "$@"; fi
}

# need PACKAGE...: installs those that are missing.
need() {
    local package missing=()

    if ! command -v apt-get >/dev/null; then
        echo "This is not Debian. If a step fails, install your system's counterparts of: $*" >&2
        return
    fi
    for package; do
        [ "$(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null)" = installed ] ||
            missing+=("$package")
    done
    ((${#missing[@]} > 0)) || return 0
    echo "Installing with apt-get, as root: ${missing[*]}" >&2
    as_root apt-get -qq update >&2
    as_root env DEBIAN_FRONTEND=noninteractive \
        apt-get -qq -y --no-install-recommends install "${missing[@]}" >/dev/null
}

# Fetches apt's lists, on a machine that has none yet.
need_package_lists() {
    [ -n "$(apt-get indextargets)" ] || as_root apt-get -qq update >&2
}

# Prints the address from which this machine gets Debian.
debian_mirror() {
    need_package_lists
    # shellcheck disable=SC2016 # apt expands it
    apt-get indextargets --format '$(REPO_URI)' 'Label: Debian' | sed -n 1p | grep . ||
        { echo "apt knows no mirror of Debian on this machine." >&2 && return 1; }
}
