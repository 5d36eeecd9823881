#!/bin/bash
# manual: `kill -- -$$`
# sbatch: leads its group
# here: No such process
kill -0 0 && kill -0 -- -$$ && echo leads its group
