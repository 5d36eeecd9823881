# A comment.
# manual: no interpreter line
# sbatch: does not look like a batch script
# here: out=ran\n
echo ran
