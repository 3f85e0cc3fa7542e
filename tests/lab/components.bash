# shellcheck shell=bash disable=SC2154 # `here` and the ports come from `lab`
# The command line of each component. `start` returns once the component is ready.

start() { # component, extra arguments...
  case $1 in
    cmp-?*) start_cmp "$@" ;;
    etcd | apiserver | api-proxy | kube-controllers | kubelet | redis | git | repo-server | controller | server | appset | traefik)
      "start_${1//-/_}" "${@:2}" ;;
    *) fail "unknown component $1; docs/testing.md lists them" ;;
  esac
}

start_etcd() {
  spawn etcd etcd --data-dir "$LAB/etcd" --quota-backend-bytes 4000000000 --unsafe-no-fsync \
    --listen-client-urls "http://127.0.0.1:$PORT_ETCD" --advertise-client-urls "http://127.0.0.1:$PORT_ETCD" \
    --listen-peer-urls "http://127.0.0.1:$PORT_ETCD_PEER" "$@"
  await_port etcd "$PORT_ETCD"
}

# Service addresses are loopback too, so a dead webhook or APIService never causes a dial off this machine.
start_apiserver() {
  local audit_flags=()
  [[ ! -f $LAB/audit.log ]] || audit_flags=(--audit-policy-file "$here/manifests/audit-policy.yaml" --audit-log-path "$LAB/audit.log")
  spawn apiserver kube-apiserver --etcd-servers "http://127.0.0.1:$PORT_ETCD" \
    --bind-address 127.0.0.1 --advertise-address 127.0.0.1 --secure-port "$PORT_API" --cert-dir "$LAB/certs" \
    --endpoint-reconciler-type none --service-cluster-ip-range 127.77.0.0/16 --enable-aggregator-routing \
    --token-auth-file "$LAB/tokens.csv" --authorization-mode RBAC --disable-admission-plugins ServiceAccount \
    --service-account-issuer https://127.0.0.1 --service-account-key-file "$LAB/sa.key" \
    --service-account-signing-key-file "$LAB/sa.key" "${audit_flags[@]}" "$@"
  await_port apiserver "$PORT_API"
  await apiserver kubectl get --raw /readyz
}

# Read-only plain HTTP on a private socket: polling through it costs far less than starting kubectl each time.
start_api_proxy() {
  spawn api-proxy kubectl proxy --unix-socket "$LAB/api.sock" --reject-methods '^(POST|PUT|PATCH|DELETE)$' "$@"
  await_log api-proxy 'Starting to serve'
}

start_kube_controllers() {
  spawn kube-controllers kube-controller-manager --kubeconfig "$LAB/kubeconfig.lab" --secure-port 0 \
    --leader-elect=false --kube-api-qps 200 --kube-api-burst 400 \
    --controllers namespace,garbagecollector,pvc-protection,pv-protection,horizontalpodautoscaling,clusterrole-aggregation "$@"
}

start_kubelet() {
  spawn kubelet "$here/kubelet.py" "$PORT_KUBELET" "$LAB"/certs/apiserver.{crt,key} "6379=$PORT_REDIS" "$@"
  await_port kubelet "$PORT_KUBELET"
}

start_redis() {
  spawn redis redis-server --bind 127.0.0.1 --port "$PORT_REDIS" --save '' --dir "$LAB/data" "$@"
  await_port redis "$PORT_REDIS"
}

start_git() {
  spawn git git daemon --listen=127.0.0.1 "--port=$PORT_GIT" --reuseaddr --export-all --enable=receive-pack \
    "--base-path=$LAB/git" "$@"
  await_port git "$PORT_GIT"
}

# One binary is all of Argo CD; ARGOCD_BINARY_NAME chooses the part.
spawn_argocd() { # name, binary name, arguments...
  spawn "$1" "ARGOCD_BINARY_NAME=$2" "KUBECONFIG=$LAB/kubeconfig.argocd" ARGOCD_FAKE_IN_CLUSTER=true \
    ARGOCD_GPG_ENABLED=false "ARGOCD_TLS_DATA_PATH=$LAB/data" "ARGOCD_SSH_DATA_PATH=$LAB/data" \
    "ARGOCD_PLUGINSOCKFILEPATH=$LAB/plugins" "ARGOCD_ASK_PASS_SOCK=$LAB/askpass.sock" \
    ARGOCD_APPLICATION_CONTROLLER_COMMIT_SERVER=127.0.0.1:1 HOSTNAME=argocd-application-controller-0 argocd "${@:3}"
}

start_repo_server() {
  spawn_argocd repo-server argocd-repo-server --redis "127.0.0.1:$PORT_REDIS" --address 127.0.0.1 --port "$PORT_REPO" \
    --metrics-address 127.0.0.1 --metrics-port "$PORT_REPO_METRICS" "$@"
  await_port repo-server "$PORT_REPO"
}

start_controller() {
  spawn_argocd controller argocd-application-controller --redis "127.0.0.1:$PORT_REDIS" \
    --repo-server "127.0.0.1:$PORT_REPO" --metrics-port 0 "$@"
  await_log controller 'Starting secretInformer'
}

start_server() {
  spawn_argocd server argocd-server --redis "127.0.0.1:$PORT_REDIS" --repo-server "127.0.0.1:$PORT_REPO" \
    --dex-server 127.0.0.1:1 --address 127.0.0.1 --port "$PORT_SERVER" \
    --metrics-address 127.0.0.1 --metrics-port "$PORT_SERVER_METRICS" "$@"
  await_log server 'serving on port'
}

start_appset() {
  spawn_argocd appset argocd-applicationset-controller --argocd-repo-server "127.0.0.1:$PORT_REPO" \
    --metrics-addr 0 --probe-addr 0 --webhook-addr 127.0.0.1:0 "$@"
  await_log appset 'Starting manager'
}

# A plugin sidecar. Its folder stands for its image: plugin.yaml, and any tools in bin/.
start_cmp() { # cmp-NAME, folder
  [[ -f ${2:-}/plugin.yaml ]] || fail "usage: lab start cmp-NAME FOLDER, where FOLDER holds plugin.yaml"
  mkdir -p "$LAB/tmp/$1"
  spawn "$1" ARGOCD_BINARY_NAME=argocd-cmp-server "ARGOCD_PLUGINSOCKFILEPATH=$LAB/plugins" "TMPDIR=$LAB/tmp/$1" \
    "PATH=$2/bin:$PATH" argocd --config-dir-path "$2"
  await_log "$1" 'serving on'
}

start_traefik() {
  local prefix=$LAB_CACHE/traefik-$TRAEFIK_VERSION
  "$here/install" "$prefix" "traefik=$TRAEFIK_VERSION"
  spawn traefik "$prefix/bin/traefik" --global.checknewversion=false --global.sendanonymoususage=false \
    "--entrypoints.web.address=127.0.0.1:$PORT_TRAEFIK_HTTP" \
    "--entrypoints.websecure.address=127.0.0.1:$PORT_TRAEFIK_HTTPS" \
    --providers.kubernetesingress=true --providers.providersthrottleduration=100ms "$@"
  await_port traefik "$PORT_TRAEFIK_HTTP"
}
