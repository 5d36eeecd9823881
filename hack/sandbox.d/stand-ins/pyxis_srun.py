"""A stand-in for the half of pyxis that runs in srun: it checks the flags, and has each task start the container."""

import json
import os
import sys

SRUN = "@SANDBOX_DIR@/bin/srun"
TASK = "@SANDBOX_DIR@/libexec/pyxis_task.py"

SINGLE_VALUES = {"--container-image", "--container-workdir", "--container-name", "--container-save"}
LISTS = {"--container-mounts", "--container-env", "--container-unshare"}
OPPOSITES = [
    ("--container-mount-home", "--no-container-mount-home"),
    ("--container-remap-root", "--no-container-remap-root"),
    ("--container-entrypoint", "--no-container-entrypoint"),
    ("--container-writable", "--container-readonly"),
]
SWITCHES = {"--container-entrypoint-log", *(flag for pair in OPPOSITES for flag in pair)}

# srun's own options that never take the next word, without which the command's start cannot be found.
SRUN_SHORT_SWITCHES = "EHhlOQsuVvXZ"
SRUN_SHORT_OPTIONAL = "IKk"
SRUN_LONG_SWITCHES = set(
    """bcast compress contiguous disable-status exact exclusive help immediate kill-on-bad-exit label multi-prog nice
    no-allocate no-kill overcommit overlap oversubscribe preserve-env propagate pty quiet quit-on-interrupt reboot
    spread-job test-only unbuffered usage use-min-nodes verbose version x11""".split()
)


def refuse(message):
    print(f"srun: error: pyxis: {message}", file=sys.stderr)
    sys.exit(255)


def takes_next_word(option):
    if option.startswith("--"):
        return "=" not in option and option[2:] not in SRUN_LONG_SWITCHES
    rest = option[1:].lstrip(SRUN_SHORT_SWITCHES)
    return len(rest) == 1 and rest not in SRUN_SHORT_OPTIONAL


def split_arguments(words):
    """Returns pyxis's flags, srun's options and the command. A flag that pyxis lacks is left for srun to refuse."""
    flags, options = {}, []
    while words and words[0].startswith("-"):
        word = words.pop(0)
        name, equals, value = word.partition("=")
        if word == "--":
            break
        if word in SWITCHES:
            flags[word] = True
        elif name in SINGLE_VALUES | LISTS:
            add_value(flags, name, value if equals or not words else words.pop(0))
        else:
            options.append(word)
            if words and takes_next_word(word):
                options.append(words.pop(0))
    return flags, options, words


def add_value(flags, name, value):
    if not value:
        refuse(f"{name}: argument required")
    if name in LISTS:
        flags.setdefault(name, []).extend(value.split(","))
    elif flags.setdefault(name, value) != value:
        refuse(f"{name} specified multiple times")


def parse_mount(entry):
    fields = entry.split(":")
    if len(fields) > 3 or not all(fields):
        refuse(f"--container-mounts: invalid format: {entry}")
    source = fields[0]
    target = fields[1] if len(fields) > 1 else source
    if not source.startswith(("/", ".")) and source not in ("tmpfs", "umount"):
        refuse('mount source must be a relative path, an absolute path, "tmpfs" or "umount"')
    if not target.startswith(("/", ".")):
        refuse("mount target must be a relative path or an absolute path")
    # The real one passes mounts through a shell, which would turn these into another path.
    if set(entry) & set('$`"'):
        refuse(f"--container-mounts: invalid format: {entry}")
    return source, target, fields[2].split("+") if len(fields) > 2 else []


def check(flags):
    for first, second in OPPOSITES:
        if first in flags and second in flags:
            refuse(f"both {first} and {second} were specified")
    for name in flags.get("--container-env", []):
        if not name or "=" in name:
            refuse(f"--container-env: the stand-in refuses '{name}', because pyxis takes names only")
    for namespace in flags.get("--container-unshare", []):
        if namespace not in ("net", "ipc", "uts"):
            refuse(f"--container-unshare: invalid namespace: {namespace}")
    for name in ("--container-name", "--container-save"):
        if name in flags:
            refuse(f"{name} is real, but the stand-in does not implement it")


def main():
    flags, options, command = split_arguments(sys.argv[1:])
    check(flags)
    flags["--container-mounts"] = [parse_mount(entry) for entry in flags.get("--container-mounts", [])]
    if command and "--container-image" in flags:
        command = [sys.executable, "-I", "-S", TASK, json.dumps(flags), *command]
    # Python ignores these, and an ignored signal survives exec.
    os.execvp("env", ["env", "--default-signal=PIPE,XFSZ", SRUN, *options, *command])


main()
