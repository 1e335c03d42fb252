# shellcheck shell=bash
# What the scripts beside it share. They source it from the top of the tree.

say() {
    printf '==> %s\n' "$*"
}

die() {
    printf '%s: %s\n' "$0" "$*" >&2
    exit 1
}

is_installed() {
    local name
    for name in ${1//|/ }; do
        [[ $(dpkg-query -W -f '${db:Status-Status}\n' "$name" 2>/dev/null) =~ ^installed ]] && return
    done
    return 1
}

# Prints the packages of deploy/packages that have one of the given uses and are missing.
missing_packages() {
    local use package command
    while read -r use package command; do
        [[ " $* " == *" $use "* ]] || continue
        [[ $command ]] && command -v "$command" >/dev/null && continue
        is_installed "$package" || echo "$package"
    done <deploy/packages
}

# Prints A of A|B if this release has it, and otherwise B.
available_package() {
    if apt-cache show "${1%|*}" &>/dev/null; then echo "${1%|*}"; else echo "${1#*|}"; fi
}

# install_packages USE...
install_packages() {
    if ! command -v apt-get >/dev/null; then
        say "This system has no apt-get, so nothing is installed. deploy/packages lists the needs."
        return
    fi
    local missing package names=() sudo=()
    mapfile -t missing < <(missing_packages "$@")
    ((${#missing[@]})) || return 0
    if ((EUID)); then
        command -v sudo >/dev/null || die "as root, install these packages first: ${missing[*]#*|}"
        sudo=(sudo)
    fi
    say "Installing with ${sudo[*]:+sudo }apt-get: ${missing[*]}"
    # One broken third-party source fails the update, yet the packages may well install.
    "${sudo[@]}" apt-get update -qq || true
    for package in "${missing[@]}"; do
        names+=("$(available_package "$package")")
    done
    "${sudo[@]}" env DEBIAN_FRONTEND=noninteractive \
        apt-get install -qq --no-install-recommends "${names[@]}"
}

# make_in FOLDER [ARGUMENT]...
make_in() {
    make --no-print-directory -j"$(nproc)" -C "$@"
}

# configure_in FOLDER [OPTION]...; once configured, make keeps the folder up to date.
configure_in() {
    local folder=$1 top
    shift
    [[ -f configure && -f Makefile.in ]] || autoreconf -i || return
    [[ ! -f $folder/Makefile ]] || return 0
    mkdir -p "$folder"
    # Relative, because automake refuses a source path that holds a space.
    top=$(realpath --relative-to="$folder" .)
    (cd "$folder" && "$top/configure" --quiet "$@")
}
