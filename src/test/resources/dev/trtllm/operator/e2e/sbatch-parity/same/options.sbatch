#!/usr/bin/env python3
#SBATCH --mail-type=BEGIN --mail-user=alice@example.org
#SBATCH --mail-type=NONE
#SBATCH --mail-type END
#SBATCH --clusters=sandbox --nice=100 --comment="two words # no comment" -J 'my job'
#SLURM --exclude=node5
#SBATCH --requeue --no-requeue --requeue
#SBATCH --open-mode=append --export=ALL,GIVEN=1 -e %x.%u.job%6j
# both: MailType=BEGIN,END
# both: Requeue=1
import os, sys
print(*(os.environ.get(name) for name in ("SLURM_OPEN_MODE", "SLURM_EXPORT_ENV", "GIVEN")), file=sys.stderr)
