# shellcheck shell=bash
# Unpacks Debian and conda-forge packages into the cache. Nothing is installed on the system.

install_tools() {
  [[ ! -e $TOOLS/complete ]] || return 0
  require_plain_path "the cache directory (see XDG_CACHE_HOME)" "$CACHE"
  type -P apt-get >/dev/null || die "this needs Debian 12; elsewhere, run it in a virtual machine"
  type -P micromamba >/dev/null ||
    die "micromamba is missing: put that one program on PATH, as \"Micromamba Installation\" in the Mamba manual describes"

  mkdir -p "$CACHE"
  (
    flock 9
    [[ ! -e $TOOLS/complete ]] || exit 0
    say "installing into $TOOLS, and changing nothing on the system"
    say "  from Debian, with the dependencies that this machine lacks: ${DEBIAN_PACKAGES[*]}"
    say "  from conda-forge: ${CONDA_PACKAGES[*]}"
    rm -rf "$TOOLS"
    mkdir -p "$TOOLS"/{bin,downloads}
    download_debian_packages
    unpack_debian_packages
    install_conda_packages
    link_programs
    rm -rf "$TOOLS/downloads"
    touch "$TOOLS/complete"
  ) 9>"$CACHE/install.lock"
}

# The system's sources and proxy settings, but none of its hooks, which write to system directories.
configure_apt() {
  local apt=$1/apt
  mkdir -p "$apt"/{lists/partial,cache/archives/partial}
  cat >"$apt/apt.conf" <<CONF
#clear APT::Update::Pre-Invoke;
#clear APT::Update::Post-Invoke;
#clear APT::Update::Post-Invoke-Success;
Dir::State::Lists "$apt/lists";
Dir::Cache "$apt/cache";
Dir::Cache::pkgcache "pkgcache.bin";
Debug::NoLocking "true";
APT::Sandbox::User "$(id -un)";
APT::Install-Recommends "false";
Acquire::Retries "3";
CONF
}

# Run in the directory that configure_apt was given.
private_apt() { LC_ALL=C apt-get -c apt/apt.conf "$@"; }

download_debian_packages() (
  local missing
  configure_apt "$TOOLS/downloads"
  cd "$TOOLS/downloads" || exit
  # One broken third-party source fails the update; the next step fails if that matters.
  private_apt update >update.log 2>&1 || tail -n 5 update.log >&2
  quietly plan.log private_apt --simulate install "${DEBIAN_PACKAGES[@]}"
  # A version in brackets marks an upgrade of something that the system already has.
  mapfile -t missing < <(awk '$1 == "Inst" && $3 !~ /^\[/ { print $2 }' plan.log)
  quietly download.log private_apt download "${DEBIAN_PACKAGES[@]}" "${missing[@]}"
)

unpack_debian_packages() {
  local package
  for package in "$TOOLS"/downloads/*.deb; do
    dpkg -x "$package" "$DEBIAN"
  done
  tidy_slurm "$DEBIAN"
  # fish uses the files beside its binary only if it finds etc there too.
  ln -s ../etc "$DEBIAN/usr/etc"
  point_at_unpacked_libraries
}

# tidy_slurm ROOT
tidy_slurm() {
  local daemon
  # The daemons tell their role from their file name, and crash under any other.
  for daemon in "$1"/usr/sbin/slurm{ctld,d,stepd}; do
    [[ ! -e $daemon-wlm ]] || mv "$daemon-wlm" "$daemon"
  done
  # Without the PMIx library, these only fill the logs with errors.
  rm -f "$1"/usr/lib/*/slurm-wlm/mpi_pmix*
}

# A search path in each binary costs nothing at run time and, unlike LD_LIBRARY_PATH, does not leak into jobs.
point_at_unpacked_libraries() {
  local patchelf=$DEBIAN/usr/bin/patchelf file library directory search
  local directories=("$DEBIAN_LIB" "$DEBIAN_LIB/slurm-wlm" "$DEBIAN/lib/$HOSTTYPE-linux-gnu" "$DEBIAN/usr/lib")
  search=$(IFS=: && echo "${directories[*]}")
  while IFS= read -r file; do
    for library in $("$patchelf" --print-needed "$file" 2>/dev/null); do
      for directory in "${directories[@]}"; do
        if [[ -e $directory/$library ]]; then
          "$patchelf" --set-rpath "$search" "$file"
          continue 3
        fi
      done
    done
  done < <(find "$DEBIAN" -type f \( -perm -u+x -o -name '*.so*' \))
}

install_conda_packages() {
  local downloads=$TOOLS/downloads settings
  # micromamba records each environment under HOME, so it gets another, and keeps the user's settings.
  for settings in .condarc .mambarc; do
    [[ ! -e $HOME/$settings ]] || ln -s "$HOME/$settings" "$downloads"
  done
  quietly "$downloads/conda.log" env HOME="$downloads" XDG_CACHE_HOME="$downloads" \
    micromamba create --yes --root-prefix "$downloads/mamba" --prefix "$CONDA" \
    --override-channels --channel conda-forge "${CONDA_PACKAGES[@]}"
}

link_programs() {
  local program
  for program in "${DEBIAN_PROGRAMS[@]}"; do
    link_program "$program" "$DEBIAN/usr/bin:$DEBIAN/bin"
  done
  for program in "${CONDA_PROGRAMS[@]}"; do
    link_program "$program" "$CONDA/bin"
  done
}

link_program() {
  local file
  file=$(PATH=$2 type -P "$1") || die "no package provided $1"
  ln -s "$file" "$TOOLS/bin/$1"
}
