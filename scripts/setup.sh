#!/bin/sh
# Makes one of the Makefile's environments in FOLDER, unless it is there already.
#
#   setup.sh build FOLDER                the compiler and the libraries
#   setup.sh clang FOLDER                clang-format and clang-tidy
#   setup.sh web FOLDER                  Node.js, and the packages of web/package-lock.json
#   setup.sh python FOLDER PYTHON LIST   the Python packages in LIST
#   setup.sh headers FOLDER 3.N          that Python, for its headers
#   setup.sh spark FOLDER                Java, and Spark with Iceberg and Delta
#   setup.sh hudi-spark FOLDER           Java, and Spark with Hudi
#   setup.sh jars FOLDER SPARK POM       what POM depends on, by the Maven in Spark's environment
#   setup.sh servers FOLDER              MinIO, Azurite, fake-gcs-server, HDFS and PostgreSQL
#   setup.sh queues FOLDER               RabbitMQ
#   setup.sh shells FOLDER               zsh and fish
#   setup.sh fuzz FOLDER                 clang with libFuzzer
#   setup.sh trino FOLDER                the Java that Trino needs
#
# FOLDER/.ready is written last, so an interrupted set-up starts again. Clones that share FOLDER take turns.
set -eu
kind=$1 folder=$2

find_conda() {
  # Their shell hooks can leave only a function on the path, and name the program in these variables.
  for program in micromamba mamba conda "${MAMBA_EXE:-}" "${CONDA_EXE:-}"; do
    if command -v "$program"; then return; fi
  done
  echo "Lochan gets its compiler and libraries from conda-forge." \
    "Install micromamba, mamba or conda, then try again." >&2
  return 1
}

# `create` with a list of packages is the one spelling that every release of all three programs accepts.
create() {
  conda=$(find_conda)
  xargs "$conda" create --yes --prefix "$folder" --override-channels --channel conda-forge
}

create_from() {
  sed -n '/^dependencies:/,$ s/^  - //p' "$1" | create
}

# maven ENVIRONMENT GOAL ARGUMENT...
maven() {
  home=$1 goal=$2
  shift 2
  # conda-forge's Java knows only the public authorities. The system's list also has those of a site's proxy.
  for store in /etc/ssl/certs/java/cacerts /etc/pki/java/cacerts; do
    if [ -r "$store" ]; then export MAVEN_OPTS="-Djavax.net.ssl.trustStore=$store ${MAVEN_OPTS:-}"; fi
  done
  JAVA_HOME="$home/lib/jvm" "$home/bin/mvn" --quiet --batch-mode \
    "org.apache.maven.plugins:maven-dependency-plugin:3.8.1:$goal" "$@" </dev/null
}

# add_jars LIST FOLDER
add_jars() {
  while read -r artifact; do maven "$folder" copy -Dartifact="$artifact" -DoutputDirectory="$2"; done <"$1"
}

mkdir -p "$(dirname "$folder")"
exec 9>"$folder.lock"
flock 9
if [ -e "$folder/.ready" ]; then exit; fi

rm -rf "$folder"
case $kind in
  build)
    create_from environment.yml
    "$folder/bin/python" scripts/fetch_duckdb_headers.py "$folder/duckdb-include"
    ;;
  clang)
    create_from scripts/clang-tools.yml
    ;;
  web)
    create_from scripts/web.yml
    cp web/.npmrc web/package.json web/package-lock.json "$folder"
    (cd "$folder" && PATH="$folder/bin:$PATH" npm ci --include=dev --loglevel=error --no-audit --no-fund)
    ln -s "$folder/bin/node" "$folder/node_modules/.bin/node"
    ;;
  python)
    "$3" -m venv "$folder"
    "$folder/bin/python" -m pip install --quiet --disable-pip-version-check --requirement "$4"
    ;;
  headers)
    echo "python=$3" | create
    ;;
  spark | hudi-spark)
    create_from "scripts/$kind.yml"
    "$folder/bin/python" -m pip install --quiet --disable-pip-version-check --root-user-action ignore \
      --requirement "scripts/$kind-requirements.txt"
    add_jars "scripts/$kind-jars.txt" "$("$folder/bin/python" -c 'import pyspark; print(pyspark.__path__[0])')/jars"
    ;;
  jars)
    maven "$3" copy-dependencies --file "$4" -DoutputDirectory="$folder" -Dmdep.prependGroupId
    ;;
  servers)
    create_from scripts/servers.yml
    export PATH="$folder/bin:$PATH"
    npm install --silent --global --prefix "$folder" azurite@3.35.0
    GOBIN="$folder/bin" CGO_ENABLED=0 go install github.com/fsouza/fake-gcs-server@v1.56.1
    add_jars scripts/server-jars.txt "$folder/jars"
    ;;
  queues | shells | fuzz | trino)
    create_from "scripts/$kind.yml"
    ;;
esac
touch "$folder/.ready"
