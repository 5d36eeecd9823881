#!/bin/sh
# manual: `PET_MASTER_PORT`
# sbatch: torchrun takes port 29500
# here: torchrun takes port of its own
echo "torchrun takes port $([ "$PET_MASTER_PORT" ] && echo of its own || echo 29500)"
