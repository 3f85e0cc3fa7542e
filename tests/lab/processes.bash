# shellcheck shell=bash
# Starting, awaiting and stopping the lab's processes. Each has a name, a log and a file with its id.

fail() {
  echo "lab: $*" >&2
  exit 2
}

spawn() { # name, command...
  local name=$1 log=$LAB/log/$1.log
  shift
  stop "$name"
  # A fresh log, so that nobody mistakes the last run's "ready" for this one's.
  [[ ! -f $log ]] || mv "$log" "$log.previous"
  # The log is opened before the fork, so that `is_running` holds from the first instant.
  {
    setsid env -u XDG_CACHE_HOME -u XDG_CONFIG_HOME -u KUBERNETES_SERVICE_HOST \
      "HOME=$LAB/home" "TMPDIR=$LAB/tmp" "KUBECONFIG=$LAB/kubeconfig.lab" "$@" &
  } >>"$log" 2>&1 </dev/null
  echo $! >"$LAB/pid/$name"
  disown $! # or bash would announce its end
}

# An id may have been reused since, so the process must also be writing to this lab's log.
is_running() { # name
  [[ -f $LAB/pid/$1 ]] || return 1
  local files log=$LAB/log/$1.log
  files=/proc/$(<"$LAB/pid/$1")/fd
  [[ $files/1 -ef $log || $files/2 -ef $log ]]
}

stop() { # name
  if is_running "$1"; then
    local pid
    pid=$(<"$LAB/pid/$1")
    kill -KILL -- "-$pid" "$pid" 2>/dev/null || true
    while is_running "$1"; do sleep 0.05; done
  fi
  rm -f "$LAB/pid/$1"
}

await() { # name, command that succeeds once that process is ready...
  local name=$1 deadline=$((SECONDS + ${LAB_TIMEOUT:-300})) said
  shift
  until said=$("$@" 2>&1); do
    if ! is_running "$name" || ((SECONDS > deadline)); then
      tail -n 20 "$LAB/log/$name.log" >&2
      fail "$name did not become ready; its log ends as above. Last check: $* $said"
    fi
    sleep 0.3
  done
}

await_port() { await "$1" bash -c "</dev/tcp/127.0.0.1/$2"; } # name, port
await_log() { await "$1" grep -q "$2" "$LAB/log/$1.log"; }    # name, text
