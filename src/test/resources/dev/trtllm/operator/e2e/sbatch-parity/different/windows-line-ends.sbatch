#!/bin/sh
# manual: Windows line ends
# sbatch: DOS line breaks
# here: out=ran\n
echo ran%CR%
