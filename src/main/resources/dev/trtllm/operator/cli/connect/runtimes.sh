#!/bin/bash
# Names the container runtimes that this node has. srun knows this option only through pyxis.
srun --container-image=/ --version >/dev/null 2>&1 && echo Enroot
type apptainer >/dev/null 2>&1 && echo Apptainer
# A client without a daemon that lets us in is of no use.
timeout 10 docker version >/dev/null 2>&1 && echo Docker
exit 0
