# shellcheck shell=bash
# Which Slurm runs: Debian 12's, or Debian 13's with the libraries that it was built against.

SLURM_VERSION_FILE=$SANDBOX_DIR/etc/slurm-version
[[ -n ${SANDBOX_SLURM-} || ! -r $SLURM_VERSION_FILE ]] || SANDBOX_SLURM=$(<"$SLURM_VERSION_FILE")
export SANDBOX_SLURM=${SANDBOX_SLURM:-22.05}

case $SANDBOX_SLURM in
  22.05) SLURM=$DEBIAN ;;
  24.11) SLURM=$CACHE/slurm-24.11-$(checksum <<<"${SLURM_PACKAGES[*]}") ;;
  *) die "SANDBOX_SLURM must be 22.05 or 24.11, not '$SANDBOX_SLURM'" ;;
esac
export SLURM SLURM_LIB=$SLURM/usr/lib/$HOSTTYPE-linux-gnu

require_same_slurm() {
  local running
  running=$(<"$SLURM_VERSION_FILE")
  [[ $running == "$SANDBOX_SLURM" ]] ||
    die "$SANDBOX_DIR has Slurm $running, but SANDBOX_SLURM is $SANDBOX_SLURM: run hack/sandbox down first"
}

install_newer_slurm() {
  [[ $SLURM != "$DEBIAN" && ! -e $SLURM/complete ]] || return 0
  (
    flock 9
    [[ ! -e $SLURM/complete ]] || exit 0
    say "installing Slurm $SANDBOX_SLURM from Debian 13 into $SLURM"
    rm -rf "$SLURM"
    download_from_debian_13 "$SLURM/downloads" "${SLURM_PACKAGES[@]}"
    for package in "$SLURM"/downloads/apt/cache/archives/*.deb; do
      dpkg -x "$package" "$SLURM"
    done
    tidy_slurm "$SLURM"
    point_at_own_loader
    rm -rf "${SLURM:?}"/{downloads,usr/share}
    touch "$SLURM/complete"
  ) 9>"$CACHE/install-slurm.lock"
}

# download_from_debian_13 DIRECTORY PACKAGE...: with all their dependencies, from wherever this machine gets Debian 12.
download_from_debian_13() (
  local mirror
  configure_apt "$1"
  cd "$1" || exit
  # shellcheck disable=SC2016 # These are apt's variables.
  mirror=$(private_apt indextargets --no-release-info --format '$(REPO_URI)' 'Release: bookworm' 'Component: main')
  [[ -n $mirror ]] || die "none of apt's sources has the suite bookworm, so there is nowhere to ask for trixie"
  echo "deb [signed-by=/usr/share/keyrings/debian-archive-keyring.gpg] ${mirror%%$'\n'*} trixie main" >apt/sources.list
  touch apt/status
  cat >>apt/apt.conf <<CONF
Dir::Etc::SourceList "$PWD/apt/sources.list";
Dir::Etc::SourceParts "-";
Dir::Etc::Preferences "-";
Dir::Etc::PreferencesParts "-";
Dir::State::Status "$PWD/apt/status";
CONF
  quietly update.log private_apt update --error-on=any
  quietly download.log private_apt install --download-only --yes "${@:2}"
)

# RPATH, unlike RUNPATH, also holds for the libraries that these load in turn.
point_at_own_loader() {
  local patchelf=$DEBIAN/usr/bin/patchelf programs loader
  programs=("${SLURM_COMMANDS[@]/#/$SLURM/usr/bin/}" "$SLURM"/usr/sbin/slurm{ctld,d,dbd,stepd})
  loader=$("$patchelf" --print-interpreter "${programs[0]}")
  "$patchelf" --set-interpreter "$SLURM_LIB/${loader##*/}" "${programs[@]}"
  "$patchelf" --force-rpath --set-rpath "$SLURM_LIB:$SLURM_LIB/slurm-wlm" "${programs[@]}" "$SLURM_LIB"/slurm-wlm/*.so
}
