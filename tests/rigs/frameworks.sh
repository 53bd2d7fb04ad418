#!/bin/bash
# Gives an agent framework an environment of its own, with the client and no daemon, and prints its Python.
# Usage: frameworks.sh MODULE, for a module of codework_client.integrations. It needs uv on PATH.
set -euo pipefail
cd "$(dirname "$0")/../.."
case $1 in
  deepagents) packages=(deepagents==0.7.32 langchain-tests==1.1.9) ;;
  pydantic_ai) packages=(pydantic-ai-slim==2.85.0) ;;
  openai_agents) packages=(openai-agents==0.30.0) ;;
  inspect_ai) packages=(inspect-ai==0.3.299) ;;
esac
folder=$PWD/.cache/frameworks/$1
mkdir -p "$folder"
exec 9>"$folder.lock"
flock 9
[ -x "$folder/bin/python" ] || uv venv --quiet "$folder" >&2
sources=(tests/rigs/frameworks.sh client/{pyproject.toml,hatch_build.py,codework_client} protocol/codework_protocol)
digest=$(find "${sources[@]}" -type f ! -name '*.pyc' -exec sha256sum {} + | sort | sha256sum)
if [[ $digest != "$(cat "$folder/installed" 2>/dev/null)" ]]; then
  uv pip install --quiet --system-certs --python "$folder/bin/python" --reinstall-package codework-client \
    "./client[${1/_/-}]" "${packages[@]}" pytest pytest-timeout >&2
  echo "$digest" >"$folder/installed"
fi
echo "$folder/bin/python"
