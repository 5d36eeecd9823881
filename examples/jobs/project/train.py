"""Stands in for a training program: fits y = 2x by gradient descent, and can be interrupted."""

import argparse
import os
import signal
import sys
import time
from pathlib import Path

parser = argparse.ArgumentParser()
parser.add_argument("--rate", required=True)
parser.add_argument("--max-loss", type=float, default=float("inf"))
parser.add_argument("--checkpoint", type=Path, help="saved on USR1 or TERM, and resumed from")
parser.add_argument("--until", type=Path, help="train until this file exists")
args = parser.parse_args()

step, weight = 0, 0.0
if args.checkpoint and args.checkpoint.exists():
    saved = args.checkpoint.read_text().split()
    step, weight = int(saved[0]), float(saved[1])


def save(number, _frame):
    args.checkpoint.write_text(f"{step} {weight}")
    print(f"saved at step {step} on {signal.Signals(number).name}", flush=True)
    if number == signal.SIGTERM:
        sys.exit(128 + number)


if args.checkpoint:
    signal.signal(signal.SIGUSR1, save)
    signal.signal(signal.SIGTERM, save)

print(f"rank {os.environ.get('RANK', 0)} starts at step {step}", flush=True)
while step < 20 or (args.until and not args.until.exists()):
    step, weight = step + 1, weight - float(args.rate) * 2 * (weight - 2)
    if step > 20:
        time.sleep(0.1)

loss = (weight - 2) ** 2
Path("results").mkdir(exist_ok=True)
Path("results", args.rate).write_text(f"{loss:.4g} at rate {args.rate}\n")
print(f"loss {loss:.4g}")
sys.exit(0 if loss <= args.max_loss else 1)
