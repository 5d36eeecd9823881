# shellcheck shell=bash
# The shared storage, with the source tree and the image, and the programs that run the image.

export IMAGE_LAYER=$SANDBOX_DIR/var/image.tar

configure_storage() {
  copy_miniature
  give_nodes_pip
  make_image
  configure_containers
}

# For jobs without a container. Like the image's, this pip knows the sandbox's index and no other.
give_nodes_pip() {
  local packages
  packages=$(env -i PATH="$SESSION_PATH" HOME="$SANDBOX_HOME" python3 -m site --user-site)
  mkdir -p "$packages" "$SANDBOX_HOME/.config/pip"
  echo "$PYTHON_TOOLS" >"$packages/tools.pth"
  render templates/pip.conf "$SANDBOX_HOME/.config/pip/pip.conf"
}

# No real image can be pulled, so this one is only a frame, into which the runtimes mount the host's programs.
lent_paths() {
  local path
  for path in /usr /etc/alternatives /etc/ld.so.cache "$TOOLS"; do
    [[ ! -e $path ]] || echo "$path"
  done
}

make_image() {
  local root=$SANDBOX_DIR/var/image path
  mkdir -p "$root"/{.singularity.d/env,dev,etc,home,proc,root,run,sys,tmp,usr,var/tmp} "${SANDBOX_IMAGE%/*}"
  touch "$root"/etc/{group,hosts,passwd,resolv.conf}
  for path in bin sbin lib lib64; do
    ln -s "usr/$path" "$root/$path"
  done
  echo sandbox >"$root/etc/sandbox-image"
  render templates/pip.conf "$root/etc/pip.conf" 644
  # enroot reads an image's variables from the first file, and Apptainer from the second.
  render templates/image-environment "$root/etc/environment" 644
  sed 's/^/export /' "$root/etc/environment" >"$root/.singularity.d/env/10-image.sh"
  quietly "$SANDBOX_DIR/log/mksquashfs.log" "$TOOLS/bin/mksquashfs" "$root" "$SANDBOX_IMAGE" -all-root -no-xattrs
  tar -cf "$IMAGE_LAYER" --owner=0 --group=0 --numeric-owner -C "$root" .
  rm -rf "$root"
}

configure_containers() {
  mkdir -p "$SANDBOX_DIR"/var/{apptainer,containers} "$SANDBOX_HOME/.apptainer"
  lent_paths >"$SANDBOX_DIR/etc/lent-paths"
  render templates/apptainer.conf "$SANDBOX_DIR/etc/apptainer.conf"
  render programs/apptainer "$SANDBOX_DIR/bin/apptainer" 700
  render stand-ins/srun "$SANDBOX_DIR/stand-ins/srun" 700
  render stand-ins/enroot "$SANDBOX_DIR/stand-ins/enroot" 700
  render stand-ins/enroot_import.py "$SANDBOX_DIR/libexec/enroot_import.py"
  render stand-ins/pyxis_srun.py "$SANDBOX_DIR/libexec/pyxis_srun.py"
  render stand-ins/pyxis_task.py "$SANDBOX_DIR/libexec/pyxis_task.py"
}
