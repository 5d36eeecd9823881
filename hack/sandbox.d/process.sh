# shellcheck shell=bash
# Starts, awaits and ends daemons, by pid only.

# Prints when a live process started, which tells it from a later one with the same pid.
start_time() {
  local stat fields
  { read -r stat <"/proc/$1/stat"; } 2>/dev/null || return 1
  read -ra fields <<<"${stat##*) }"
  # A process whose first thread has exited keeps its ports until the last one has.
  [[ ${fields[0]} != Z || ${fields[17]} -gt 1 ]] && echo "${fields[19]}"
}

pid_of() {
  local pid started
  { read -r pid <"$SANDBOX_DIR/run/$1.pid" && read -r started <"$SANDBOX_DIR/run/$1.started"; } 2>/dev/null &&
    [[ $(start_time "$pid") == "$started" ]] && echo "$pid"
}

is_running() { pid_of "$1" >/dev/null; }

# launch SERVICE [NAME=value]... COMMAND...: does nothing if the service is running.
launch() {
  local service=$1
  shift
  is_running "$service" && return
  (
    # A daemon that kept the lock or a caller's pipe would block others for as long as it lives.
    for descriptor in "/proc/$BASHPID"/fd/*; do
      descriptor=${descriptor##*/}
      ((descriptor <= 2)) || exec {descriptor}>&-
    done
    cd "$SANDBOX_DIR" || exit
    # bash makes background commands ignore SIGINT and SIGQUIT, which jobs would inherit.
    exec setsid env --default-signal -i PATH="$SESSION_PATH:/usr/sbin:/sbin" HOME="$SANDBOX_HOME" LANG=C.UTF-8 "$@"
  ) </dev/null >>"$SANDBOX_DIR/log/$service.log" 2>&1 &
  echo $! >"$SANDBOX_DIR/run/$service.pid"
  start_time $! >"$SANDBOX_DIR/run/$service.started" || fail_service "$service" "exited"
  disown
}

fail_service() {
  tail -n 30 "$SANDBOX_DIR/log/$1.log" >&2
  die "$1 $2; above is the end of $SANDBOX_DIR/log/$1.log. To clean up: hack/sandbox down"
}

# await SERVICE CONDITION...
await() {
  local service=$1 deadline=$((SECONDS + 120))
  shift
  until "$@" >/dev/null 2>&1; do
    is_running "$service" || fail_service "$service" "exited"
    if ((SECONDS > deadline)); then
      "$@" >&2 || fail_service "$service" "is not ready after 120 s ($*)"
    fi
    sleep 0.1
  done
  is_running "$service" || fail_service "$service" "exited"
}

# Read from the kernel's table, because a probing connection would show in the logs that tests count.
is_listening() { grep -q "$(printf ' 0100007F:%04X 00000000:0000 0A ' "$1")" /proc/net/tcp; }

# await_exit SECONDS PID...
await_exit() {
  local deadline=$((SECONDS + $1)) pid
  shift
  for pid; do
    while start_time "$pid" >/dev/null; do
      ((SECONDS < deadline)) || return 1
      sleep 0.05
    done
  done
}

# Prints a process and its descendants, each stopped first so that none can fork out of sight.
freeze_tree() {
  local child children
  kill -STOP "$1" 2>/dev/null || return 0
  echo "$1"
  mapfile -t children < <(grep -lsx "PPid:.$1" /proc/[0-9]*/status | cut -d/ -f3)
  for child in "${children[@]}"; do
    freeze_tree "$child"
  done
}

kill_tree() {
  local pids
  mapfile -t pids < <(freeze_tree "$1")
  kill -KILL "${pids[@]}" 2>/dev/null || true
  await_exit 30 "${pids[@]}" || die "some of these processes survived SIGKILL: ${pids[*]}"
}

# Ends a service at once, with everything that it started.
kill_service() {
  local pid
  if pid=$(pid_of "$1"); then
    kill_tree "$pid"
  fi
  rm -f "$SANDBOX_DIR/run/$1".{pid,started}
}

# Lets a service save its state first.
terminate_service() {
  local pid
  if pid=$(pid_of "$1"); then
    kill -TERM "$pid"
    await_exit 30 "$pid" || say "$1 ignored SIGTERM for 30 s"
  fi
  kill_service "$1"
}
