# shellcheck shell=bash
# What `install` provides.

SLURM_PACKAGES=(slurmctld slurmd slurmdbd slurm-client slurm-wlm-basic-plugins slurm-wlm-mysql-plugin)

# Unpacked even where the system has them, so that every program is at a known path.
export DEBIAN_PACKAGES=(
  etcd-server openssh-server openssh-sftp-server libnss-wrapper libpam-oath
  munge "${SLURM_PACKAGES[@]}"
  mariadb-server-core mariadb-client-core
  squashfs-tools bubblewrap patchelf docker-registry apache2-utils podman conmon crun catatonit
  shellcheck prometheus ccache git-lfs rsync tcsh zsh zsh-common fish fish-common
  python3-pip-whl python3-setuptools-whl python3-wheel-whl
)
export DEBIAN_PROGRAMS=(
  etcd mksquashfs unsquashfs bwrap shellcheck prometheus promtool ccache git-lfs rsync tcsh zsh fish
)

export CONDA_PACKAGES=(
  kubernetes-server=1.34.3 kubernetes-client=1.34.3 kubernetes-helm=4.2.0 apptainer=1.4.5
)
export CONDA_PROGRAMS=(kube-apiserver kube-controller-manager kubectl helm)

# Only where the system lacks them, and from conda-forge because Debian's builds expect to be in /usr.
while read -r program package; do
  if ! PATH=$SYSTEM_PATH type -P "$program" >/dev/null; then
    CONDA_PACKAGES+=("$package")
    CONDA_PROGRAMS+=("$program")
  fi
done <<'PROGRAMS'
cmake cmake=3.31
g++ gxx=13
make make=4.4.1
ninja ninja=1.13
python3 python=3.12
git git=2
PROGRAMS

if ! PATH=$SYSTEM_PATH type -P ssh-keygen >/dev/null; then
  DEBIAN_PACKAGES+=(openssh-client)
  DEBIAN_PROGRAMS+=(ssh ssh-keygen)
fi

# Named after its contents, so that a changed list never disturbs a sandbox that is running.
TOOLS=$CACHE/tools-$(checksum <<<"${DEBIAN_PACKAGES[*]} ${DEBIAN_PROGRAMS[*]} ${CONDA_PACKAGES[*]} ${CONDA_PROGRAMS[*]}")
export DEBIAN=$TOOLS/debian
export DEBIAN_LIB=$DEBIAN/usr/lib/$HOSTTYPE-linux-gnu
export CONDA=$TOOLS/conda
